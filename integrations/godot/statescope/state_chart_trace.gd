# Reports one StateChart of godot-statecharts 0.22, from its signals. No guard is called or wrapped.
#
# A state tries its transitions in order, so those before the one that it took were refused. No signal says that an
# event is over, so steps are collected until the next event or frame.

const Rules = preload("state_chart_rules.gd")

var _scope
var _chart
var _rules
var _steps = []
# The step of the event that is being handled, if any.
var _event = null
# The states that were entered, and the properties, since the last step began.
var _entered = []
var _properties = {}
# Transitions whose delay is running, and whose choice has been written.
var _waiting = []


func _init(scope, chart, machine_name):
	_scope = scope
	_chart = chart
	_rules = Rules.new(chart.get_child(0))
	# All instances of a scene share a chart.
	var scene = chart.owner if chart.owner != null else chart.get_parent()
	var file = scene.filename if "filename" in scene else scene.scene_file_path
	var chart_name = str(scene.name) if file == "" else file.get_file().get_basename()
	chart_name += " " + str(scene.get_path_to(chart)).replace("/", " ")
	scope.chart(chart_name, _rules.declaration())
	scope.machine(chart, machine_name if machine_name != "" else chart.get_parent().name, chart_name)

	_listen(chart, "event_received", "_on_event", [])
	_listen(chart, "tree_exiting", "flush", [])
	for state in _rules.states:
		_listen(state, "event_received", "_on_offer", [state])
		_listen(state, "state_entered", "_on_entered", [state])
		for transition in _rules.transitions_of(state):
			_listen(transition, "taken", "_on_taken", [transition])


# Writes all that has happened. It returns false once the chart is gone.
func flush():
	if not is_instance_valid(_chart):
		return false
	_note_chosen()
	_end_step()
	for step in _steps:
		_write(step)
	_steps.clear()
	_event = null
	var leaves = _rules.active_leaves()
	if leaves.size() > 0:
		_scope.vars(_chart, _chart._expression_properties)
		_scope.active(_chart, leaves)
		_write_automatic()
	_write_position(_chart.get_parent())
	return true


func _listen(source, signal_name, method, arguments):
	if Engine.get_version_info().major == 3:
		source.callv("connect", [signal_name, self, method, arguments])
	else:
		source.callv("connect", [signal_name, get(method).bindv(arguments)])


func _on_event(event):
	flush()
	_event = _begin_step()
	_event["event"] = str(event)


func _on_offer(_name, state):
	_note_chosen()
	if _event != null:
		_event.asked.append(state)


func _on_entered(state):
	_entered.append(state)


func _on_taken(transition):
	_note_chosen()
	# While the chart is not locked, it is not handling an event: the game or a delay has taken the transition.
	if _event != null and _chart._locked_down and str(transition.event) == _event.event:
		_event.taken.append(transition)
		return
	if _steps.size() == 0:
		# The chart may have only just entered its first states.
		_scope.active(_chart, _rules.active_leaves())
	_end_step()
	var step = _begin_step()
	if not transition in _waiting:
		step.taken.append(transition)
	_waiting.erase(transition)


func _begin_step():
	_entered.clear()
	_properties = _chart._expression_properties.duplicate()
	_steps.append({"asked": [], "taken": [], "properties": _properties, "was_waiting": _waiting.duplicate()})
	return _steps.back()


func _end_step():
	if _steps.size() > 0:
		_steps.back()["active"] = _rules.active_leaves()


# A transition with a delay, or one chosen during another, has no signal yet.
func _note_chosen():
	for state in [] if _event == null else _event.asked:
		for transition in _rules.transitions_of(state):
			if str(transition.event) == _event.event and _is_chosen(transition) and not transition in _waiting:
				_event.taken.append(transition)
				_waiting.append(transition)


func _is_chosen(transition):
	for queued in _chart._queued_transitions:
		if queued.has(transition):
			return true
	return transition.get_parent()._pending_transition == transition


func _write(step):
	var line = {"candidates": []}
	if step.has("event"):
		line = _event_line(step)
	for transition in [] if step.has("event") else step.taken:
		line.candidates.append(_rules.candidate(transition, true, step.properties))
	if step.active.size() > 0:
		line["active"] = step.active
	_scope.vars(_chart, step.properties)
	_scope.report(_chart, line)


func _event_line(step):
	var line = {"event": step.event, "route": [], "candidates": []}
	var takers = []
	for state in step.asked:
		# A state also signals an event that a state inside it has taken.
		if _rules.is_above_any(state, takers):
			continue
		line.route.append(_rules.path_of(state))
		for transition in _rules.transitions_of(state):
			if str(transition.event) != step.event:
				continue
			if _is_uncertain(transition, step):
				takers.append(state)
				break
			var candidate = _rules.candidate(transition, transition in step.taken, step.properties)
			line.candidates.append(candidate)
			if candidate.holds:
				if _rules.has_delay(transition) or transition in _waiting:
					candidate["waits"] = "its delay" if _rules.has_delay(transition) else "the transition before it"
				takers.append(state)
				break
	line["status"] = "consumed" if takers.size() > 0 else "ignored"
	return line


# Nothing tells whether its guard held if its delay was running already, or if another delay may have replaced it.
func _is_uncertain(transition, step):
	var pending = transition.get_parent()._pending_transition
	var may_be_replaced = pending != null and str(pending.event) == "" and _rules.has_delay(transition)
	return transition in step.was_waiting or (may_be_replaced and not transition in step.taken)


# Transitions without an event are tried on their state's entry, and those with an expression when a property is set.
func _write_automatic():
	var properties = _chart._expression_properties
	var have_changed = properties.hash() != _properties.hash()
	var still_waiting = []
	var candidates = []
	var delaying = []
	for index in range(_rules.states.size() - 1, -1, -1):
		var state = _rules.states[index]
		var pending = state._pending_transition
		# A state whose delayed transition holds hides the change of a property from those above it.
		var is_retried = have_changed and not _rules.is_above_any(state, delaying)
		for transition in _rules.transitions_of(state) if state.active else []:
			if transition in _waiting and _is_chosen(transition):
				still_waiting.append(transition)
			elif transition == pending:
				still_waiting.append(transition)
				# The properties may have changed since its guard held.
				candidates.append(_rules.candidate(transition, true, {}))
				candidates.back()["waits"] = "its delay"
			elif pending == null and str(transition.event) == "" and transition.guard != null and not _is_chosen(transition):
				if (is_retried and "expression" in transition.guard) or (state in _entered and not have_changed):
					candidates.append(_rules.candidate(transition, false, properties))
		if pending != null:
			delaying.append(state)
	if candidates.size() > 0:
		_scope.report(_chart, {"candidates": candidates})
	_waiting = still_waiting
	_entered.clear()
	_properties = properties.duplicate()


func _write_position(body):
	if body == null or not body.is_inside_tree():
		return
	if body is Node2D:
		_scope.position(_chart, body.global_position)
	elif body.is_class("Node3D") or body.is_class("Spatial"):
		_scope.position(_chart, body.global_transform.origin)
		_scope.facing(_chart, -body.global_transform.basis.z)
