// Sends lines to `statescope listen`, which may start later, or restart.

/** Lines are dropped while this many characters wait. */
const CAPACITY = 4 << 20;
const RETRY_MILLIS = 500;
const CLOSE_MILLIS = 1000;

export class Emitter {
  isClosed = false;
  #write;
  #socket;
  #open;
  #retry;
  #hello = JSON.stringify({ run: `${Date.now()}-${Math.random()}` });
  #pending = [];
  #pendingSize = 0;
  /** How many lines were dropped since the last restatement. After one is dropped, all are. */
  #dropped = 0;
  // What a reader needs to carry on after a gap.
  #latest = new Map();
  #charts = new Map();
  #machines = new Map();

  constructor({ url = 'ws://127.0.0.1:8080', WebSocket = globalThis.WebSocket, write }) {
    if (write) {
      this.#write = (line) => write(`${line}\n`);
      this.#write(this.#hello);
    } else if (WebSocket) {
      this.#open = () => new WebSocket(url);
      this.#connect();
    } else {
      throw new Error("statescope: there is no WebSocket here; pass that of the `ws` package as `WebSocket`, or a `write` function");
    }
  }

  #connect() {
    const socket = (this.#socket = this.#open());
    socket.onerror = () => {};
    socket.onopen = () => {
      this.#write = (line) => socket.send(line);
      for (const line of [this.#hello, ...this.#pending.splice(0)]) this.#write(line);
      this.#pendingSize = 0;
      this.#restate();
      if (this.isClosed) socket.close();
    };
    socket.onclose = () => {
      // The next reader may be a new one.
      if (this.#write && !this.isClosed) this.#dropped ||= 1;
      this.#write = undefined;
      if (!this.isClosed) this.#retry = setTimeout(() => this.#connect(), RETRY_MILLIS);
    };
  }

  #restate() {
    if (this.#dropped === 0) return;
    const known = [this.#latest, this.#charts, this.#machines].flatMap((lines) => [...lines.values()]);
    for (const line of [{ dropped: this.#dropped }, ...known]) this.#write(JSON.stringify(line));
    this.#dropped = 0;
  }

  push(line) {
    if (this.isClosed) return;
    const text = JSON.stringify(line);
    const waiting = this.#pendingSize + (this.#socket?.bufferedAmount ?? 0);
    if (this.#write && waiting === 0) this.#restate();
    if (this.#dropped > 0 || waiting > CAPACITY) {
      this.#dropped++;
    } else if (this.#write) {
      this.#write(text);
    } else {
      this.#pending.push(text);
      this.#pendingSize += text.length;
    }
  }

  /** Writes a line that takes the place of the last with this key. */
  replace(key, line) {
    this.push(line);
    this.#latest.set(key, line);
  }

  /** Declares a chart, and gives the name that it got: machines without an id all have the same. */
  declare(id, chart) {
    let name = id;
    for (let count = 2; this.#charts.has(name); count++) {
      if (JSON.stringify(this.#charts.get(name)) === JSON.stringify({ chart: name, ...chart })) return name;
      name = `${id} ${count}`;
    }
    this.push({ chart: name, ...chart });
    this.#charts.set(name, { chart: name, ...chart });
    return name;
  }

  /** Writes a line about the machine that `head` names. */
  report(head, line) {
    this.push({ ...head, ...line });
    const known = this.#machines.get(head) ?? { ...head };
    for (const key of ['active', 'vars', 'position', 'facing']) known[key] = line[key] ?? known[key];
    this.#machines.set(head, known);
  }

  destroy(head) {
    this.push({ ...head, destroyed: true });
    this.#machines.delete(head);
  }

  async close() {
    const wasClosed = this.isClosed;
    this.isClosed = true;
    if (this.#socket && !wasClosed) {
      clearTimeout(this.#retry);
      // Closing earns one more try, as the listener may have only just started.
      if (this.#socket.readyState === this.#socket.CLOSED) this.#connect();
      const socket = this.#socket;
      if (this.#write) {
        this.#restate();
        socket.close();
      }
      await new Promise((resolve) => {
        const timer = setTimeout(resolve, CLOSE_MILLIS);
        socket.addEventListener('close', () => resolve(clearTimeout(timer)));
      });
      socket.close();
    }
    return this.#pending.length === 0 && this.#dropped === 0;
  }
}
