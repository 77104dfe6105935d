# The nodes of a godot-statecharts chart, as Statescope's paths and rules.
# It tells them apart by their properties, so that it also loads in a game without that addon.

# Parents come before their children.
var states = []

var _root


func _init(root):
	_root = root
	_add(root)


func declaration():
	var chart = {"states": [], "parallel": [], "initial": [], "rules": []}
	for state in states:
		if state != _root:
			chart.states.append(path_of(state))
		if "_sub_states" in state:
			chart.parallel.append(path_of(state))
		var start = state.get_node_or_null(state.initial_state) if "initial_state" in state else null
		if start in states:
			chart.initial.append(path_of(start))
		for transition in transitions_of(state):
			chart.rules.append(_rule(transition))
			chart.rules.back()["event"] = str(transition.event)
	return chart


# The leading slash tells a state from a child of the same name.
func path_of(state):
	return "/" if state == _root else "/" + str(_root.get_path_to(state))


func transitions_of(state):
	var transitions = []
	for child in state.get_children():
		if child.has_signal("taken"):
			transitions.append(child)
	return transitions


func active_leaves():
	var paths = []
	var parents = {}
	for index in range(states.size() - 1, -1, -1):
		var state = states[index]
		if state.active:
			parents[state.get_parent()] = true
			if not parents.has(state):
				paths.push_front(path_of(state))
	return paths


func is_above_any(state, others):
	for other in others:
		if state == _root and other != _root or path_of(other).begins_with(path_of(state) + "/"):
			return true
	return false


func has_delay(transition):
	return not transition.delay_in_seconds.is_valid_float() or float(transition.delay_in_seconds) > 0


# It has the properties that its guard's text names.
func candidate(transition, holds, properties):
	var made = _rule(transition)
	made["holds"] = holds
	var values = {}
	var word = ""
	for letter in made.guard + " ":
		if ("_" + letter).is_valid_identifier():
			word += letter
			continue
		if properties.has(word):
			values[word] = properties[word]
		# What follows a dot is a member, not a property.
		word = "." if letter == "." else ""
	if values.size() > 0:
		made["values"] = values
	return made


func _add(state):
	states.append(state)
	for child in state.get_children():
		if child.has_signal("state_entered") and not _is_history(child):
			_add(child)


func _is_history(state):
	return "default_state" in state


func _rule(transition):
	var rule = {"source": path_of(transition.get_parent()), "guard": _guard_text(transition.guard)}
	var target = transition.get_node_or_null(transition.to)
	if target != null and _is_history(target):
		target = target.get_parent()
		# From inside, a history state's parent is not left.
		if target == transition.get_parent():
			target = null
	if target != null:
		rule["target"] = path_of(target)
	return rule


func _guard_text(guard):
	if guard == null:
		return ""
	if "expression" in guard:
		return guard.expression.strip_edges()
	var script = guard.get_script().resource_path.get_file().get_basename()
	if script == "not_guard":
		return "not (%s)" % _guard_text(guard.guard)
	if script == "state_is_active_guard":
		return "%s is active" % str(guard.state).get_file()
	if not script in ["all_of_guard", "any_of_guard"]:
		return script
	var text = ""
	for part in guard.guards:
		text += ("" if text == "" else " and " if script == "all_of_guard" else " or ") + "(%s)" % _guard_text(part)
	return text
