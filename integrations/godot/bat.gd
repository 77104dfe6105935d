# A hand-written machine with a wrong guard, shown in Statescope. The lines that use `Statescope` are all that was added.
#
#     godot3-server --path . [--port=PORT]
extends Node2D

const HEARING = 80

var state = "Roost"
var player = Vector2(200, 0)


func _ready():
	for argument in OS.get_cmdline_args():
		if argument.begins_with("--port="):
			Statescope.port = int(argument.trim_prefix("--port="))
	Statescope.outline([[Vector2(-20, -60), Vector2(220, -60), Vector2(220, 60), Vector2(-20, 60)]])


func _physics_process(_delta):
	player.x -= 5
	Statescope.position(self, position)
	Statescope.active(self, state)
	if state == "Roost" and hears_player():
		state = "Hunt/Swoop"
		Statescope.active(self, state)
	if player.x <= 20:
		get_tree().quit()


func hears_player():
	# The bug: this should be distance_to.
	var distance = position.distance_squared_to(player)
	var hears = distance < HEARING
	Statescope.candidate(self, {"target": "Hunt/Swoop", "guard": "hears_player", "holds": hears,
		"values": [{"name": "distance", "value": distance, "op": "<", "threshold": HEARING}],
		"shapes": [{"circle": HEARING}, {"line": player}]})
	return hears
