# A chart with a wrong guard, and a second machine with awkward values.
extends Node2D

const Addon = preload("stand_in.gd")

var chart = Addon.Chart.new()
var odd = Node.new()
var frame = 0


func _ready():
	Statescope.port = int(OS.get_cmdline_args()[-1].trim_prefix("--port="))
	chart.name = "StateChart"
	var root = state(chart, "Root", "Ground")
	var ground = state(root, "Ground", "Idle")
	transition(state(ground, "Idle"), "../../Walk", "", "speed > 0")
	transition(state(ground, "Walk"), "../../Idle", "stop", "", "0.1")
	# The bug: this should be >=.
	transition(ground, "../../Air", "jump", "stamina > 10")
	state(root, "Air")
	chart._expression_properties = {"speed": 0, "stamina": 0}
	add_child(chart)
	Statescope.watch(chart)


func _physics_process(_delta):
	frame += 1
	position.x = frame
	match frame:
		5:
			chart.set_expression_property("stamina", 10)
		10:
			chart.set_expression_property("speed", 3)
		15:
			chart.send_event("jump")
		20:
			chart.set_expression_property("speed", 0)
			chart.send_event("stop")
		30:
			Statescope.machine(odd, "a \"b\"\\" + char(1) + " 英雄")
			Statescope.active(odd, ["根/左", "根/右"])
			Statescope.vars(odd, {"nan": NAN, "at": Vector3(1, 2, 3), "list": PoolIntArray([4]), "none": null})
			var ring = []
			ring.append(ring)
			var gone = Node.new()
			gone.free()
			Statescope.vars(odd, {"close": 0.3000001, "ring": ring, "gone": gone})
			Statescope.event(odd, "Hit", {"from": "Frog", "data": {"amount": 2.5}})
			Statescope.facing(odd, Vector2.DOWN)
			Statescope.draw(odd, {"label": "hello"})
		35:
			odd.free()
		40:
			if not "--endless" in OS.get_cmdline_args():
				get_tree().quit()


func state(parent, state_name, initial = ""):
	var made = Addon.State.new()
	made.name = state_name
	made.initial_state = NodePath(initial)
	parent.add_child(made)
	return made


func transition(source, to, event, expression, delay = "0.0"):
	var made = Addon.Transition.new()
	made.to = NodePath(to)
	made.event = event
	made.delay_in_seconds = delay
	if expression != "":
		made.guard = Addon.ExpressionGuard.new()
		made.guard.expression = expression
	source.add_child(made)
