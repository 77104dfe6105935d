# Writes JSON. Godot 3 and 4 have different functions for that, and both write a vector as text.


static func of(value):
	match typeof(value):
		TYPE_NIL:
			return "null"
		TYPE_BOOL:
			return "true" if value else "false"
		TYPE_INT:
			return str(value)
		TYPE_VECTOR2:
			return of({"x": value.x, "y": value.y})
		TYPE_VECTOR3:
			return of({"x": value.x, "y": value.y, "z": value.z})
		TYPE_DICTIONARY:
			var members = {}
			for key in value:
				members[key] = of(value[key])
			return object(members)
	if value is float:
		return _number(value)
	# In both versions, the packed arrays come right after Array.
	if typeof(value) >= TYPE_ARRAY:
		var items = ""
		for item in value:
			items += ("," if items != "" else "") + of(item)
		return "[" + items + "]"
	return _quoted(str(value))


# An object whose values are JSON already.
static func object(members):
	var text = ""
	for key in members:
		text += ("," if text != "" else "") + _quoted(str(key)) + ":" + members[key]
	return "{" + text + "}"


static func _number(value):
	if is_nan(value):
		return '"NaN"'
	if is_inf(value):
		return '"Infinity"' if value > 0 else '"-Infinity"'
	return str(value)


static func _quoted(text):
	var escaped = text.replace("\\", "\\\\").replace('"', '\\"')
	# `json_escape` leaves most control characters as they are.
	if escaped.strip_escapes() != escaped:
		for code in range(1, 32):
			escaped = escaped.replace(char(code), "\\" + "u%04x" % code)
	return '"' + escaped + '"'
