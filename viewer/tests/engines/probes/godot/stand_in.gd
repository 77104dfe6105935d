# What the adapter sees of godot-statecharts, which runs only in Godot 4: its nodes' properties, and the order of its signals.
# It has no parallel or history states, and tries no transition on entry.


class Chart extends Node:
	signal event_received(event)

	var _expression_properties = {}
	var _queued_transitions = []
	var _locked_down = false

	func _ready():
		get_child(0).call_deferred("enter")

	func send_event(event):
		_locked_down = true
		emit_signal("event_received", event)
		get_child(0).offer(event)
		_locked_down = false

	func set_expression_property(key, value):
		_expression_properties[key] = value
		get_child(0).offer("")


class State extends Node:
	signal event_received(event)
	signal state_entered

	var active = false
	var initial_state = NodePath()
	var _pending_transition = null
	var _seconds_left = 0.0

	func enter():
		active = true
		emit_signal("state_entered")
		if not initial_state.is_empty():
			get_node(initial_state).enter()

	func leave():
		active = false
		_pending_transition = null
		for child in get_children():
			if child.has_method("leave"):
				child.leave()

	func offer(event):
		var is_taken = false
		for child in get_children():
			is_taken = is_taken or (child.has_method("offer") and child.active and child.offer(event))
		if event != "":
			emit_signal("event_received", event)
		for child in [] if is_taken else get_children():
			if child.has_signal("taken") and child.event == event and child.holds(find_parent("StateChart")):
				_choose(child)
				return true
		return is_taken

	func _choose(transition):
		if float(transition.delay_in_seconds) == 0:
			transition.run()
		elif _pending_transition != transition:
			_pending_transition = transition
			_seconds_left = float(transition.delay_in_seconds)

	func _process(delta):
		_seconds_left -= delta
		if _pending_transition != null and _seconds_left <= 0:
			var due = _pending_transition
			_pending_transition = null
			due.run()


class Transition extends Node:
	signal taken

	var to = NodePath()
	var event = ""
	var guard = null
	var delay_in_seconds = "0.0"

	func holds(chart):
		if guard == null:
			return true
		var expression = Expression.new()
		expression.parse(guard.expression, chart._expression_properties.keys())
		return expression.execute(chart._expression_properties.values())

	# Its target is a sibling of its source.
	func run():
		emit_signal("taken")
		get_parent().leave()
		get_node(to).enter()


class ExpressionGuard:
	var expression = ""
