# Shows all of a game's state machines in Statescope. For Godot 3.2 and 4. MIT OR Apache-2.0.
#
# Add this file as an autoload named Statescope, and start `statescope listen`. A machine is any node:
#
#     Statescope.active(self, "Combat/Chase")   # your own machine
#     Statescope.watch($StateChart)             # godot-statecharts
#
# Frames are physics frames. Call it from the main thread.
extends Node

const Connection = preload("connection.gd")
const StateChartTrace = preload("state_chart_trace.gd")

# Set these before the first physics frame.
var host = "127.0.0.1"
var port = 8080
var token = ""
# While it is false, every call does nothing.
var enabled = OS.is_debug_build()

var _connection = Connection.new()
var _frame = 0
var _seconds = 0.0
var _watched = []
# What a reader needs to carry on after a gap. The machines are by their nodes' instance ids.
var _latest = {}
var _charts = {}
var _machines = {}


func _ready():
	# The trace goes on while the game is paused. Each version ignores the other's property.
	set("pause_mode", 2)
	set("process_mode", 3)


func _physics_process(delta):
	if not enabled:
		return
	_flush_watched()
	for id in _machines.keys():
		if _machines[id].node.get_ref() == null:
			_connection.push(_merged(_machines[id].head, {"destroyed": true}))
			_machines.erase(id)
	_frame += 1
	_seconds += delta
	_replace("frame", {"frame": _frame, "time": round(_seconds * 1e6) / 1e6})
	_connection.send(self)


func _process(_delta):
	_flush_watched()


func _exit_tree():
	if enabled:
		_flush_watched()
		_connection.close(self)


# Reports a godot-statecharts StateChart: its states, transitions, events, guards and properties, and its parent's position.
func watch(state_chart, machine_name = ""):
	if enabled:
		_watched.append(StateChartTrace.new(self, state_chart, machine_name))


# Gives a machine another name than its node's, or a chart to share. Call it before anything else about that node.
func machine(node, machine_name, chart_name = ""):
	if enabled:
		var head = {"machine": str(machine_name), "instance": str(node.get_instance_id())}
		if chart_name != "":
			head["chart"] = chart_name
		_machines[node.get_instance_id()] = {"node": weakref(node), "head": head, "known": {}, "vars": {}}


# Declares `states`, and optionally `rules`, `parallel` and `initial`, so that what is never reached shows too.
func chart(chart_name, parts):
	if enabled:
		_charts[chart_name] = _merged({"chart": chart_name}, parts)
		_connection.push(_charts[chart_name])


# The active path, or a list of them. Like `vars`, `position` and `facing`, it writes only changes.
func active(node, paths):
	_update(node, "active", paths)


func vars(node, values):
	if not enabled:
		return
	var known = _machine_of(node).vars
	var changed = {}
	for key in values:
		var json = Connection.Json.of(values[key])
		if known.get(key) != json:
			known[key] = json
			changed[key] = values[key]
	if changed.size() > 0:
		report(node, {"vars": changed})


# An event, before the `active` that it causes. `details` may have `route`, `status`, `data`, `from` and `candidates`.
func event(node, event_name, details = {}):
	report(node, _merged({"event": event_name}, details))


# A polled rule, with `target` and optionally `source`, `guard`, `holds`, `values` and `shapes`.
func candidate(node, rule):
	report(node, {"candidates": [rule]})


func position(node, point):
	_update(node, "position", point)


func facing(node, direction):
	_update(node, "facing", direction)


# Shows a shape in this frame, such as {"circle": 80}.
func draw(node, shape):
	report(node, {"shapes": shape})


# The level's walls: a list of lines, each a list of points. In 3D, `up` is "y".
func outline(lines, up = "-y"):
	if enabled:
		_replace("outline", {"outline": lines, "up": up})


# Any line of Statescope's JSON Lines about this machine.
func report(node, line):
	if not enabled:
		return
	var traced = _machine_of(node)
	for key in ["active", "position", "facing"]:
		if line.has(key):
			traced.known[key] = Connection.Json.of(line[key])
	_connection.push(_merged(traced.head, line))


# The lines from which a reader can carry on after a gap.
func restatement():
	var lines = []
	for line in _latest.values() + _charts.values():
		lines.append(Connection.Json.of(line))
	for traced in _machines.values():
		var members = _merged(traced.known, {"vars": Connection.Json.object(traced.vars)})
		for key in traced.head:
			members[key] = Connection.Json.of(traced.head[key])
		lines.append(Connection.Json.object(members))
	return lines


func _machine_of(node):
	if not _machines.has(node.get_instance_id()):
		machine(node, node.name)
	return _machines[node.get_instance_id()]


func _update(node, key, value):
	if enabled and _machine_of(node).known.get(key) != Connection.Json.of(value):
		report(node, {key: value})


func _replace(key, line):
	_latest[key] = line
	_connection.push(line)


func _flush_watched():
	var living = []
	for trace in _watched:
		if trace.flush():
			living.append(trace)
	_watched = living


func _merged(first, second):
	var both = first.duplicate()
	for key in second:
		both[key] = second[key]
	return both
