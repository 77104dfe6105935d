# Sends lines to `statescope listen`, which may start later, or restart. Only `close` ever waits.

const Json = preload("json.gd")

# Lines are dropped while this many bytes wait.
const CAPACITY = 4 << 20
const CHUNK = 64 << 10
const RETRY_FRAMES = 30
const CLOSE_MILLIS = 1000

var _is_godot_3 = Engine.get_version_info().major == 3
var _socket = StreamPeerTCP.new()
var _pending = StreamPeerBuffer.new()
var _sent = 0
# How many lines were dropped since the last restatement. After one is dropped, all are.
var _dropped = 0
var _is_open = false
var _frames_to_retry = 0
# The game's own random numbers must stay as they are.
var _run = Crypto.new().generate_random_bytes(8).hex_encode()


func push(line):
	if _dropped > 0 or _pending.get_size() > CAPACITY:
		_dropped += 1
	else:
		_append(Json.of(line))


# Sends what the socket takes at once. `scope` gives the address, and the restatement.
func send(scope):
	# Godot 3 polls in `get_status`.
	if _socket.has_method("poll"):
		_socket.call("poll")
	var status = _socket.get_status()
	if status == StreamPeerTCP.STATUS_CONNECTED:
		if not _is_open:
			_is_open = true
			_socket.put_data(_bytes(Json.of({"run": _run, "token": scope.token})))
		_send_pending(scope)
	elif status != StreamPeerTCP.STATUS_CONNECTING:
		_reconnect(scope)


# Delivers what is left, for a second at most.
func close(scope):
	_frames_to_retry = 0
	for _attempt in range(CLOSE_MILLIS):
		send(scope)
		var is_done = _pending.get_size() == 0 and _dropped == 0
		if is_done or not (_is_open or _socket.get_status() in [StreamPeerTCP.STATUS_CONNECTING, StreamPeerTCP.STATUS_CONNECTED]):
			break
		OS.delay_msec(1)
	_socket.disconnect_from_host()


func _reconnect(scope):
	if _is_open:
		# The next reader may be a new one, to whom the rest means nothing.
		_is_open = false
		_dropped += 1
		_clear()
	_frames_to_retry -= 1
	if _frames_to_retry < 0:
		_frames_to_retry = RETRY_FRAMES
		_socket.disconnect_from_host()
		_socket.connect_to_host(scope.host, scope.port)


func _send_pending(scope):
	while _sent < _pending.get_size():
		_pending.seek(_sent)
		var result = _socket.put_partial_data(_pending.get_partial_data(CHUNK)[1])
		if result[0] != OK or result[1] == 0:
			return
		_sent += result[1]
	_clear()
	if _dropped > 0:
		for text in [Json.of({"dropped": _dropped})] + scope.restatement():
			_append(text)
		_dropped = 0


func _append(text):
	_pending.seek(_pending.get_size())
	_pending.put_data(_bytes(text))


func _clear():
	_pending.clear()
	_sent = 0


func _bytes(text):
	var line = text + "\n"
	return line.to_utf8() if _is_godot_3 else line.to_utf8_buffer()
