# Writes JSON. Godot 3 and 4 have different functions for that, and both write a vector as text.

# A list or a dictionary may contain itself.
const DEEPEST = 8


static func of(value, depth = 0):
	var type = typeof(value)
	match type:
		TYPE_STRING:
			return _quoted(value)
		TYPE_NIL:
			return "null"
		TYPE_BOOL:
			return "true" if value else "false"
		TYPE_INT:
			return str(value)
		TYPE_VECTOR2:
			return '{"x":%s,"y":%s}' % [_rounded(value.x), _rounded(value.y)]
		TYPE_VECTOR3:
			return '{"x":%s,"y":%s,"z":%s}' % [_rounded(value.x), _rounded(value.y), _rounded(value.z)]
	# The two versions name this type differently, and `is` fails on a freed object.
	if type == typeof(0.0):
		return _exact(value)
	# In both versions, Dictionary is followed by Array and the packed arrays.
	if type < TYPE_DICTIONARY:
		return _quoted(str(value))
	if depth == DEEPEST:
		return '"..."'
	var text = ""
	if type == TYPE_DICTIONARY:
		for key in value:
			text += "," + _quoted(str(key)) + ":" + of(value[key], depth + 1)
		return "{" + text.trim_prefix(",") + "}"
	for item in value:
		text += "," + of(item, depth + 1)
	return "[" + text.trim_prefix(",") + "]"


# An object whose values are JSON already.
static func object(members):
	var text = ""
	for key in members:
		text += ("," if text != "" else "") + _quoted(str(key)) + ":" + members[key]
	return "{" + text + "}"


# `str` keeps six decimals in Godot 3, which would show a value as equal to the threshold that it missed.
static func _exact(value):
	var text = _rounded(value)
	if text.begins_with('"') or round(value * 1e6) / 1e6 == value:
		return text
	return ("%.16f" % value).rstrip("0").trim_suffix(".")


static func _rounded(value):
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
