// Shows your own state machines in Statescope. C# 7 and .NET Standard 2.0 or later. MIT OR Apache-2.0.
//
//     var scope = Statescope.Emitter.Connect();  // to `statescope listen`
//     var hero = scope.Machine("hero");
//
//     scope.Frame();                             // in every frame
//     hero.Active("Alive/Move/Run");
//
// Calls, from any thread, only append to a buffer, which a thread of the emitter's own writes out.
// They do not throw, and null is empty text.
#pragma warning disable 1591, 8600, 8602, 8618, 8625 // Older compilers have no #nullable disable.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading;

namespace Statescope
{
    /// <summary>A truth value, a number or text. Each converts to this by itself.</summary>
    public struct Value : IEquatable<Value>
    {
        enum Kind { Text, Boolean, Integer, Unsigned, Single, Real }

        readonly Kind kind;
        readonly long bits;
        readonly string text;

        Value(Kind kind, long bits, string text = "")
        {
            this.kind = kind;
            this.bits = bits;
            this.text = text;
        }

        public static implicit operator Value(bool value) => new Value(Kind.Boolean, value ? 1 : 0);
        public static implicit operator Value(long value) => new Value(Kind.Integer, value);
        public static implicit operator Value(ulong value) => new Value(Kind.Unsigned, unchecked((long)value));
        // Smaller types fit both long and ulong, which would make their conversion ambiguous.
        public static implicit operator Value(int value) => new Value(Kind.Integer, value);
        public static implicit operator Value(uint value) => new Value(Kind.Integer, value);
        public static implicit operator Value(ushort value) => new Value(Kind.Integer, value);
        public static implicit operator Value(float value) => new Value(Kind.Single, BitConverter.DoubleToInt64Bits(value));
        public static implicit operator Value(double value) => new Value(Kind.Real, BitConverter.DoubleToInt64Bits(value));
        public static implicit operator Value(string value) => new Value(Kind.Text, 0, value);

        public bool Equals(Value other) => kind == other.kind && bits == other.bits && text == other.text;

        internal StringBuilder WriteTo(StringBuilder json)
        {
            if (kind == Kind.Text) return json.Quote(text);
            if (kind == Kind.Boolean) return json.Append(bits != 0 ? "true" : "false");
            if (kind == Kind.Integer) return json.Integer(bits);
            if (kind == Kind.Unsigned) return json.Unsigned(unchecked((ulong)bits));
            double real = BitConverter.Int64BitsToDouble(bits);
            var culture = CultureInfo.InvariantCulture;
            string digits = kind == Kind.Single ? ((float)real).ToString("R", culture) : real.ToString("R", culture);
            return double.IsNaN(real) || double.IsInfinity(real) ? json.Quote(digits) : json.Append(digits);
        }
    }

    /// <summary>A transition that a machine may take. Give the target by its whole path.</summary>
    public struct Rule
    {
        public readonly string Source, Target, Guard, Event;
        /// <summary>For a timer, in place of an event: the seconds from its source's entry.</summary>
        public readonly double After;

        public Rule(string source, string target, string guard = "", string on = "", double after = 0)
        {
            Source = source;
            Target = target;
            Guard = guard;
            Event = on;
            After = after;
        }

        /// <summary>Leaves the rule's object open.</summary>
        internal StringBuilder BeginIn(StringBuilder json)
        {
            json.Next().Append('{').UnlessEmpty("source", Source).UnlessEmpty("target", Target).UnlessEmpty("guard", Guard);
            return After > 0 ? json.Key("after").Decimal(After) : json;
        }
    }

    /// <summary>A place or a direction, in 2D or 3D. Unity's vectors convert to this by themselves.</summary>
    public struct WorldPoint : IEquatable<WorldPoint>
    {
        readonly double x, y, z;
        internal readonly int Size;

        public WorldPoint(double x, double y) : this(x, y, 0) { Size = 2; }

        public WorldPoint(double x, double y, double z)
        {
            this.x = x;
            this.y = y;
            this.z = z;
            Size = 3;
        }

#if UNITY_5_3_OR_NEWER
        public static implicit operator WorldPoint(UnityEngine.Vector2 point) => new WorldPoint(point.x, point.y);
        public static implicit operator WorldPoint(UnityEngine.Vector3 point) => new WorldPoint(point.x, point.y, point.z);
#endif

        public bool Equals(WorldPoint other) => Size == other.Size && x.Equals(other.x) && y.Equals(other.y) && z.Equals(other.z);

        internal StringBuilder WriteTo(StringBuilder json)
        {
            json.Append('[').Decimal(x).Append(',').Decimal(y);
            return (Size == 3 ? json.Append(',').Decimal(z) : json).Append(']');
        }

        internal void WriteIfGiven(StringBuilder json, string key)
        {
            if (Size > 0) WriteTo(json.Key(key));
        }
    }

    /// <summary>Something to draw in the World view. It is at the machine, unless <c>At</c> says otherwise.</summary>
    public struct Shape
    {
        string kind, text;
        double size, degrees;
        WorldPoint at, end, towards;

        public static Shape Circle(double radius) => new Shape { kind = "circle", size = radius };
        public static Shape LineTo(WorldPoint end) => new Shape { kind = "line", end = end };
        /// <summary>It opens by <c>degrees</c> from edge to edge, the way that the machine faces.</summary>
        public static Shape Cone(double range, double degrees) => new Shape { kind = "cone", size = range, degrees = degrees };
        public static Shape Label(string text) => new Shape { kind = "label", text = text };

        public Shape At(WorldPoint point) { var changed = this; changed.at = point; return changed; }
        /// <summary>Turns a cone.</summary>
        public Shape Towards(WorldPoint direction) { var changed = this; changed.towards = direction; return changed; }
        /// <summary>Text to show beside it.</summary>
        public Shape Text(string words) { var changed = this; changed.text = words; return changed; }

        internal bool IsGiven => kind != null;

        internal StringBuilder WriteTo(StringBuilder json)
        {
            json.Next().Append('{');
            if (kind == "circle" || kind == "cone") json.Key(kind).Decimal(size);
            if (kind == "cone") json.Key("degrees").Decimal(degrees);
            end.WriteIfGiven(json, "line");
            at.WriteIfGiven(json, "at");
            towards.WriteIfGiven(json, "towards");
            if (kind == "label" || !string.IsNullOrEmpty(text)) json.Key("label").Quote(text);
            return json.Append('}');
        }
    }

    /// <summary>The axis that points up. In 2D, <c>NegativeY</c> is for a game whose y grows down the screen.</summary>
    public enum UpAxis { Y, NegativeY, Z }

    /// <summary>What a guard looked at: <c>("grounded", true)</c>, <c>("stamina", 8, ">=", 10)</c>, or a <c>Shape</c>.</summary>
    public struct Reading
    {
        internal Shape Shape;
        readonly string name, op;
        readonly Value value, threshold;

        public Reading(string name, Value value, string op = "", Value threshold = default(Value)) : this()
        {
            this.name = name;
            this.value = value;
            this.op = op;
            this.threshold = threshold;
        }

        public static implicit operator Reading(Shape shape) => new Reading { Shape = shape };

        /// <summary>Writes the list of the shapes, or of the other readings, if it has any.</summary>
        internal static void WriteAll(StringBuilder json, Reading[] readings, bool shapes)
        {
            int count = 0;
            foreach (var reading in readings ?? Array.Empty<Reading>())
            {
                if (reading.Shape.IsGiven != shapes) continue;
                if (count++ == 0) json.Key(shapes ? "shapes" : "values").Append('[');
                if (shapes) reading.Shape.WriteTo(json);
                else reading.WriteTo(json);
            }
            if (count > 0) json.Append(']');
        }

        void WriteTo(StringBuilder json)
        {
            value.WriteTo(json.Next().Append('{').Key("name").Quote(name).Key("value"));
            if (!string.IsNullOrEmpty(op)) threshold.WriteTo(json.Key("op").Quote(op).Key("threshold"));
            json.Append('}');
        }
    }

    /// <summary>How an event ended. The last state of its route consumes it, or holds it as pending.</summary>
    public enum Outcome { Consumed, Pending, Ignored, Lost, Expired, Dropped }

    public sealed class Options
    {
        /// <summary>Tells this game apart from others at the same listener.</summary>
        public string Game = "";
        /// <summary>For a listener that asks for one. It is never written to a file.</summary>
        public string Token = "";
        /// <summary>Lines are dropped while this much waits to be written. The emitter holds two such buffers.</summary>
        public int BufferChars = 2 << 20;
    }

    /// <summary>Sends the lines of any number of machines to one place.</summary>
    public sealed class Emitter : IDisposable
    {
        readonly SendQueue queue;
        readonly Stopwatch clock = Stopwatch.StartNew();
        long frame;

        Emitter(SendQueue queue) { this.queue = queue; }

        /// <summary>Sends to <c>statescope listen</c>, which may start later, or restart.</summary>
        public static Emitter Connect(string host = "127.0.0.1", int port = 8080, Options options = null) =>
            Start(options, true, sender => sender.ToListener(host, port));

        /// <summary>Writes a <c>.jsonl</c> file, replacing what it held.</summary>
        public static Emitter ToFile(string path, Options options = null) => Start(options, false, sender => sender.ToFile(path));

        /// <summary>An emitter that does nothing, for builds that ship.</summary>
        public static Emitter Off() => new Emitter(new SendQueue(0) { Closing = true, Finished = true }) { IsOff = true };

        static Emitter Start(Options options, bool withToken, Action<Sender> deliver)
        {
            options = options ?? new Options();
            var hello = new StringBuilder("{").UnlessEmpty("game", options.Game).Key("run").Quote(Guid.NewGuid().ToString("N"));
            if (withToken) hello.UnlessEmpty("token", options.Token);
            var emitter = new Emitter(new SendQueue(Math.Max(0, options.BufferChars)));
            new Sender(emitter.queue, hello.Append("}\n")).Start(deliver);
            AppDomain.CurrentDomain.ProcessExit += emitter.OnExit;
            // Unity's editor unloads the domain whenever scripts change.
            AppDomain.CurrentDomain.DomainUnload += emitter.OnExit;
            return emitter;
        }

        /// <summary>Whether it was made by <c>Off</c>.</summary>
        public bool IsOff { get; private set; }

        /// <summary>Why nothing is being delivered, or empty text.</summary>
        public string Problem => queue.Problem;

        /// <summary>How many lines were dropped. The trace shows a gap for them.</summary>
        public long Dropped { get { lock (queue) return queue.Dropped; } }

        /// <summary>Adds a machine. Several may have one name. Those that name the same chart share it.</summary>
        public Machine Machine(string name, string chart = "")
        {
            if (queue.Closing && !IsOff) ReportUseAfterDispose();
            return new Machine(queue, name ?? "", chart);
        }

        /// <summary>This happens when a static field outlives a play, as it does in Unity without a domain reload.</summary>
        void ReportUseAfterDispose()
        {
            const string problem = "the emitter is disposed, so new machines are not recorded; make a new emitter for each play";
            if (queue.Problem == problem) return;
            queue.Problem = problem;
#if UNITY_5_3_OR_NEWER
            UnityEngine.Debug.LogWarning("statescope: " + problem);
#else
            Console.Error.WriteLine("statescope: " + problem);
#endif
        }

        /// <summary>Begins the next frame, timed by a steady clock. What comes before the first is frame 0.</summary>
        public void Frame()
        {
            lock (queue) Frame(frame + 1, clock.Elapsed.TotalSeconds);
        }

        /// <summary>Begins a frame with the game's own number and time. Repeating the number does nothing.</summary>
        public void Frame(long number, double seconds)
        {
            lock (queue)
            {
                if (queue.Closing || (number == frame && queue.FrameLine.Length > 0)) return;
                var line = queue.FrameLine.Clear().Append('{').Key("frame").Integer(frame = number);
                if (Math.Abs(seconds) < 1e12) line.Key("time").Decimal(seconds);
                queue.Push(line.Append("}\n"));
            }
        }

        /// <summary>Declares a chart, so that the states and rules that are never reached show too. States are whole paths.</summary>
        public void Chart(string name, IReadOnlyList<string> states, IEnumerable<Rule> rules = null, IReadOnlyList<string> parallel = null,
            IReadOnlyList<string> initial = null)
        {
            var line = new StringBuilder("{").Key("chart").Quote(name);
            line.Key("states").QuoteAll(states).Key("parallel").QuoteAll(parallel).Key("initial").QuoteAll(initial).Key("rules").Append('[');
            foreach (var rule in rules ?? Array.Empty<Rule>()) rule.BeginIn(line).UnlessEmpty("event", rule.Event).Append('}');
            lock (queue) queue.Push(queue.Charts[name ?? ""] = line.Append("]}\n"));
        }

        /// <summary>The level's walls for the World view, as lines of points. It replaces the last outline.</summary>
        public void Outline(IEnumerable<IEnumerable<WorldPoint>> lines, UpAxis up = UpAxis.Y)
        {
            var json = new StringBuilder("{").Key("outline").Append('[');
            foreach (var line in lines ?? Array.Empty<WorldPoint[]>())
            {
                json.Next().Append('[');
                foreach (var point in line ?? Array.Empty<WorldPoint>()) point.WriteTo(json.Next());
                json.Append(']');
            }
            json.Append(']').Key("up").Quote(up == UpAxis.Y ? "y" : up == UpAxis.Z ? "z" : "-y");
            lock (queue) queue.Push(queue.OutlineLine = json.Append("}\n"));
        }

        /// <summary>A remark on the timeline.</summary>
        public void Note(string text)
        {
            lock (queue) queue.Push(queue.Line.Clear().Append('{').Key("note").Quote(text).Append("}\n"));
        }

        /// <summary>Delivers what is left, for a second at most, and ends the thread. It is called when the program ends.</summary>
        public void Dispose()
        {
            AppDomain.CurrentDomain.ProcessExit -= OnExit;
            AppDomain.CurrentDomain.DomainUnload -= OnExit;
            lock (queue)
            {
                queue.Closing = true;
                Monitor.PulseAll(queue);
                if (!queue.Finished && !queue.Abandoned) queue.Abandoned = !Monitor.Wait(queue, 1000);
            }
        }

        void OnExit(object sender, EventArgs args) => Dispose();
    }

    /// <summary>One of your machines. It is gone from the trace once disposed or collected.</summary>
    public sealed class Machine : IDisposable
    {
        static readonly string[] Outcomes = { "consumed", "pending", "ignored", "lost", "expired", "dropped" };

        readonly SendQueue queue;
        readonly LinkedListNode<Entry> node;
        readonly Entry entry;
        // The event so far, as JSON.
        readonly StringBuilder route = new StringBuilder(), data = new StringBuilder(), candidates = new StringBuilder();
        string eventName = "", sender = "";
        bool inEvent;
        // A rule has won that leads back to its source, so the next path is written even if it is the same.
        bool reenters;

        internal Machine(SendQueue queue, string name, string chart)
        {
            this.queue = queue;
            lock (queue) node = queue.Add(name, chart);
            entry = node.Value;
        }

        ~Machine() { Dispose(); }

        bool Silent => queue.Closing || node.List == null;

        /// <summary>The active path, such as "Alive/Move/Run". Call it on each change or in each frame: only changes are written.</summary>
        public void Active(string path)
        {
            lock (queue) if (!Silent) Activate(queue.Scratch.Clear().Quote(path));
        }

        /// <summary>All active paths of a machine with parallel states.</summary>
        public void Active(IReadOnlyList<string> paths)
        {
            lock (queue) if (!Silent) Activate(queue.Scratch.Clear().QuoteAll(paths));
        }

        /// <summary>A variable. Only changes are written.</summary>
        public void Set(string name, Value value)
        {
            name = name ?? "";
            lock (queue)
            {
                if (Silent || (entry.Vars.TryGetValue(name, out var old) && old.Equals(value))) return;
                entry.Vars[name] = value;
                queue.Push(value.WriteTo(BeginLine("vars").Append('{').Key(name)).Append("}}\n"));
            }
        }

        /// <summary>Where the machine is, for the World view. Only changes are written.</summary>
        public void Position(WorldPoint point) => Place("position", ref entry.Position, point);

        /// <summary>Which way it faces. Only changes are written.</summary>
        public void Facing(WorldPoint direction) => Place("facing", ref entry.Facing, direction);

        /// <summary>Shows a shape in the World view, in this frame.</summary>
        public void Draw(Shape shape)
        {
            lock (queue) if (!Silent) queue.Push(shape.WriteTo(BeginLine("shapes").Append('[')).Append("]}\n"));
        }

        /// <summary>A whole event, with the states that were asked, in order. Call it before the <c>Active</c> that it causes.</summary>
        public void Event(string name, IReadOnlyList<string> route = null, Outcome outcome = Outcome.Consumed, string sender = "")
        {
            BeginEvent(name, sender);
            for (int i = 0; route != null && i < route.Count; i++) Visit(route[i]);
            EndEvent(outcome);
        }

        /// <summary>
        /// Starts an event, for a dispatch loop. If the path changes or another event begins before
        /// <c>EndEvent</c>, the state that was visited last has consumed it. <c>sender</c> is another machine's name.
        /// </summary>
        public void BeginEvent(string name, string sender = "")
        {
            lock (queue)
            {
                FinishEvent(Outcome.Consumed);
                eventName = name;
                this.sender = sender;
                inEvent = !Silent;
            }
        }

        /// <summary>A field of the event's payload.</summary>
        public void Field(string name, Value value)
        {
            lock (queue) if (InEvent()) value.WriteTo(data.Key(name));
        }

        /// <summary>The event reaches this state.</summary>
        public void Visit(string state)
        {
            lock (queue) if (InEvent()) route.Next().Quote(state);
        }

        public void EndEvent(Outcome outcome)
        {
            lock (queue) FinishEvent(outcome);
        }

        /// <summary>The rule's guard was false. Like <c>Won</c> and <c>Lost</c>, it is about the event that has begun, or else polled.</summary>
        public void Refused(Rule rule, params Reading[] readings) => Candidate(rule, "holds", false, "", readings);

        /// <summary>The rule is taken. Call it before the <c>Active</c> that follows.</summary>
        public void Won(Rule rule, params Reading[] readings)
        {
            lock (queue) reenters |= !string.IsNullOrEmpty(rule.Target) && rule.Source == rule.Target;
            Candidate(rule, "won", true, "", readings);
        }

        /// <summary>The rule applied, but is not taken.</summary>
        public void Lost(Rule rule, string reason, params Reading[] readings) => Candidate(rule, "won", false, reason, readings);

        /// <summary>The rule is chosen, but has to wait for something such as "its exit time". Call it once; a later <c>Active</c> ends the wait.</summary>
        public void Waits(Rule rule, string what, params Reading[] readings) => Candidate(rule, "waits", what, "", readings);

        /// <summary>The state should be active at the end of this frame or of one of the next. <c>statescope check</c> verifies it.</summary>
        public void Expect(string state, int withinFrames = 0)
        {
            lock (queue) if (!Silent) queue.Push(BeginLine("expect").Quote(state).Key("within").Integer(withinFrames).Append("}\n"));
        }

        public void Dispose()
        {
            GC.SuppressFinalize(this);
            lock (queue)
            {
                FinishEvent(Outcome.Consumed);
                if (node.List != null) queue.Remove(node);
            }
        }

        StringBuilder BeginLine(string key) => queue.Line.Clear().Append(entry.Head).Key(key);

        /// <summary>An event that is never ended must not grow for ever: it is dropped once no buffer could hold it.</summary>
        bool InEvent()
        {
            if (route.Length + data.Length + candidates.Length > queue.Limit) FinishEvent(Outcome.Dropped);
            return inEvent;
        }

        void Place(string key, ref WorldPoint last, WorldPoint point)
        {
            lock (queue)
            {
                if (Silent || last.Equals(point)) return;
                last = point;
                queue.Push(point.WriteTo(BeginLine(key)).Append("}\n"));
            }
        }

        void Activate(StringBuilder paths)
        {
            if (!reenters && entry.Active.HasSameText(paths)) return;
            reenters = false;
            FinishEvent(Outcome.Consumed);
            queue.Push(BeginLine("active").Copy(entry.Active.Clear().Copy(paths)).Append("}\n"));
        }

        void FinishEvent(Outcome outcome)
        {
            if (!inEvent) return;
            var line = BeginLine("event").Quote(eventName).UnlessEmpty("from", sender);
            if (data.Length > 0) line.Key("data").Append('{').Copy(data).Append('}');
            if (route.Length > 0) line.Key("route").Append('[').Copy(route).Append(']');
            if (candidates.Length > 0) line.Key("candidates").Append('[').Copy(candidates).Append(']');
            queue.Push(line.Key("status").Quote(Outcomes[(uint)outcome % Outcomes.Length]).Append("}\n"));
            route.Length = data.Length = candidates.Length = 0;
            inEvent = false;
        }

        void Candidate(Rule rule, string key, Value verdict, string reason, Reading[] readings)
        {
            lock (queue)
            {
                if (Silent) return;
                var json = InEvent() ? candidates : BeginLine("candidates").Append('[');
                verdict.WriteTo(rule.BeginIn(json).Key(key)).UnlessEmpty("reason", reason);
                Reading.WriteAll(json, readings, shapes: false);
                Reading.WriteAll(json, readings, shapes: true);
                json.Append('}');
                if (!inEvent) queue.Push(json.Append("]}\n"));
            }
        }
    }

    /// <summary>What is needed to restate a machine.</summary>
    sealed class Entry
    {
        public string Name = "", Head = "";
        public WorldPoint Position, Facing;
        public readonly StringBuilder Active = new StringBuilder();
        public readonly Dictionary<string, Value> Vars = new Dictionary<string, Value>();

        public void Restate(StringBuilder json)
        {
            if (Active.Length == 0 && Vars.Count == 0 && Position.Size == 0 && Facing.Size == 0) return;
            json.Append(Head).Key("vars").Append('{');
            foreach (var variable in Vars) variable.Value.WriteTo(json.Key(variable.Key));
            json.Append('}');
            Position.WriteIfGiven(json, "position");
            Facing.WriteIfGiven(json, "facing");
            if (Active.Length > 0) json.Key("active").Copy(Active);
            json.Append("}\n");
        }
    }

    /// <summary>What the game's threads and the writing thread share, under its own lock.</summary>
    sealed class SendQueue
    {
        public volatile bool Closing, Abandoned;
        public volatile string Problem = "";
        public bool Finished;

        public readonly int Capacity;
        public int Limit;
        public long Gap, Dropped;
        public StringBuilder Pending, OutlineLine = new StringBuilder();
        public readonly StringBuilder Line = new StringBuilder(), Scratch = new StringBuilder(), FrameLine = new StringBuilder();
        public readonly Dictionary<string, StringBuilder> Charts = new Dictionary<string, StringBuilder>();

        readonly LinkedList<Entry> machines = new LinkedList<Entry>();
        readonly Dictionary<string, int> nameCounts = new Dictionary<string, int>();
        // These live on until there is another line, so that shutting down does not empty the last frame.
        readonly List<Entry> destroyed = new List<Entry>();
        readonly StringBuilder destroyedLine = new StringBuilder();
        long instances = 1;

        public SendQueue(int capacity)
        {
            Capacity = Limit = capacity;
            Pending = new StringBuilder(capacity);
        }

        public LinkedListNode<Entry> Add(string name, string chart)
        {
            QueueDestroyed();
            nameCounts.TryGetValue(name, out int others);
            nameCounts[name] = others + 1;
            Line.Clear().Append('{').Key("machine").Quote(name);
            if (others > 0) Line.Key("instance").Integer(++instances);
            return machines.AddLast(new Entry { Name = name, Head = Line.UnlessEmpty("chart", chart).ToString() });
        }

        public void Remove(LinkedListNode<Entry> node)
        {
            machines.Remove(node);
            if (--nameCounts[node.Value.Name] == 0) nameCounts.Remove(node.Value.Name);
            destroyed.Add(node.Value);
        }

        /// <summary>Queues whole lines. After one is dropped all are, until the machines have been restated.</summary>
        void Queue(StringBuilder lines)
        {
            if (Closing) return;
            if (Gap == 0 && Pending.Length + lines.Length <= Limit) Pending.Copy(lines);
            else Drop(lines.CountLines());
        }

        public void Push(StringBuilder lines)
        {
            QueueDestroyed();
            Queue(lines);
        }

        void QueueDestroyed()
        {
            foreach (var machine in destroyed) Queue(destroyedLine.Clear().Append(machine.Head).Append(",\"destroyed\":true}\n"));
            destroyed.Clear();
        }

        public void Drop(int lines)
        {
            Gap += lines;
            Dropped += lines;
        }

        /// <summary>Starts the queue afresh, with the gap and all that a reader needs to carry on.</summary>
        public void Restate()
        {
            Pending.Clear().Append('{').Key("dropped").Integer(Gap).Append("}\n").Copy(FrameLine).Copy(OutlineLine);
            foreach (var chart in Charts.Values) Pending.Copy(chart);
            foreach (var machine in machines) machine.Restate(Pending);
            foreach (var machine in destroyed) machine.Restate(Pending);
            Gap = 0;
            Limit = Pending.Length + Capacity;
        }
    }

    /// <summary>The writing thread.</summary>
    sealed class Sender
    {
        delegate bool Send(byte[] bytes, int count);

        const int Chunk = 16 << 10;
        readonly SendQueue queue;
        readonly StringBuilder hello;
        readonly char[] chars = new char[Chunk];
        readonly byte[] bytes = new byte[Encoding.UTF8.GetMaxByteCount(Chunk)];
        readonly Encoder encoder = Encoding.UTF8.GetEncoder();
        StringBuilder taken;

        public Sender(SendQueue queue, StringBuilder hello)
        {
            this.queue = queue;
            this.hello = hello;
            taken = new StringBuilder(queue.Capacity);
        }

        public void Start(Action<Sender> deliver)
        {
            var thread = new Thread(() =>
            {
                try { deliver(this); }
                catch (ThreadAbortException) { }
                // An exception that left this thread would end the game.
                catch (Exception error) { Console.Error.WriteLine("statescope: " + (queue.Problem = error.Message)); }
                lock (queue)
                {
                    queue.Finished = true;
                    Monitor.PulseAll(queue);
                }
            });
            thread.Name = "Statescope";
            thread.IsBackground = true;
            thread.Start();
        }

        public void ToFile(string path)
        {
            // A buffer of one byte means none.
            using (var file = new FileStream(path, FileMode.Create, FileAccess.Write, FileShare.Read, 1))
                SendUntilClosed((data, count) => { file.Write(data, 0, count); return true; });
        }

        public void ToListener(string host, int port)
        {
            // Closing earns one more try, as the listener may have only just started.
            for (bool last = false; !last && !queue.Abandoned;)
            {
                last = queue.Closing;
                string problem = "nothing listens there";
                foreach (var address in Resolve(host, ref problem))
                {
                    try
                    {
                        using (var socket = new Socket(address.AddressFamily, SocketType.Stream, ProtocolType.Tcp))
                        {
                            if (!Open(socket, new IPEndPoint(address, port))) continue;
                            if (SendUntilClosed((data, count) => SendAll(socket, data, count))) return;
                        }
                        problem = "the listener has left, or wants another token";
                        last = queue.Closing;
                        break;
                    }
                    catch (SocketException) { }
                }
                queue.Problem = "cannot reach " + host + ":" + port + ": " + problem;
                Sleep(500);
            }
        }

        static IPAddress[] Resolve(string host, ref string problem)
        {
            try { return Dns.GetHostAddresses(host); }
            catch (SocketException) { problem = "the host's name is unknown"; }
            return Array.Empty<IPAddress>();
        }

        bool Open(Socket socket, IPEndPoint listener)
        {
            socket.NoDelay = true;
            // This way a refusal throws nothing, twice a second, at whoever has a debugger attached.
            var attempt = new SocketAsyncEventArgs { RemoteEndPoint = listener };
            var ended = new ManualResetEventSlim();
            attempt.Completed += (source, args) => ended.Set();
            if (socket.ConnectAsync(attempt) && !Await(() => ended.Wait(20), 3000)) return false;
            using (attempt) if (attempt.SocketError != SocketError.Success) return false;
            socket.Blocking = false;
            return true;
        }

        bool SendAll(Socket socket, byte[] data, int count)
        {
            try
            {
                // A listener never replies, so anything to read means that it is gone, or is none.
                if (socket.Poll(0, SelectMode.SelectRead)) return false;
                for (int done = 0; done < count;)
                {
                    int sent = socket.Send(data, done, count - done, SocketFlags.None, out var error);
                    if (error == SocketError.Success) done += sent;
                    else if (error != SocketError.WouldBlock || !AwaitRoom(socket)) return false;
                }
                return true;
            }
            catch (SocketException) { return false; }
        }

        bool AwaitRoom(Socket socket) =>
            Await(() => socket.Poll(20000, SelectMode.SelectWrite) || socket.Poll(0, SelectMode.SelectRead), int.MaxValue);

        bool Await(Func<bool> ready, int timeoutMillis)
        {
            var waited = Stopwatch.StartNew();
            while (!queue.Abandoned && waited.ElapsedMilliseconds < (queue.Closing ? 250 : timeoutMillis))
                if (ready()) return true;
            return false;
        }

        void Sleep(int millis)
        {
            lock (queue) if (!queue.Closing) Monitor.Wait(queue, millis);
        }

        /// <summary>Hands the queue to <c>send</c> until the emitter has closed and all is sent, or else returns false.</summary>
        bool SendUntilClosed(Send send)
        {
            if (!Encode(hello, send)) return false;
            queue.Problem = "";
            for (;;)
            {
                Sleep(10);
                var spare = taken.Clear();
                lock (queue)
                {
                    if (queue.Closing && queue.Pending.Length == 0 && queue.Gap == 0) return true;
                    taken = queue.Pending;
                    queue.Pending = spare;
                    queue.Limit = queue.Capacity;
                    if (queue.Gap > 0) queue.Restate();
                }
                if (Encode(taken, send)) continue;
                int unsent = taken.CountLines();
                lock (queue)
                {
                    // The next reader may be a new one, to whom the rest means nothing.
                    queue.Drop(unsent + queue.Pending.CountLines());
                    queue.Restate();
                }
                return false;
            }
        }

        /// <summary>Sends even empty text, which is how an idle game notices that the listener has left.</summary>
        bool Encode(StringBuilder text, Send send)
        {
            encoder.Reset();
            int done = 0;
            do
            {
                int count = Math.Min(Chunk, text.Length - done);
                text.CopyTo(done, chars, 0, count);
                done += count;
                if (!send(bytes, encoder.GetBytes(chars, 0, count, bytes, 0, false))) return false;
            } while (done < text.Length);
            return true;
        }
    }

    /// <summary>Writes JSON without garbage, whatever the culture.</summary>
    static class Json
    {
        [ThreadStatic] static char[] scratch;

        /// <summary>Adds a comma, if needed, before the next item of a list or an object.</summary>
        public static StringBuilder Next(this StringBuilder json) =>
            json.Length == 0 || json[json.Length - 1] == '{' || json[json.Length - 1] == '[' ? json : json.Append(',');

        public static StringBuilder Key(this StringBuilder json, string name) => json.Next().Quote(name).Append(':');

        public static StringBuilder UnlessEmpty(this StringBuilder json, string name, string text) =>
            string.IsNullOrEmpty(text) ? json : json.Key(name).Quote(text);

        public static StringBuilder Quote(this StringBuilder json, string text)
        {
            json.Append('"');
            foreach (char c in text ?? "")
            {
                if (c < 0x20) json.Append(c < 0x10 ? "\\u000" : "\\u001").Append("0123456789abcdef"[c & 15]);
                else if (c == '"' || c == '\\') json.Append('\\').Append(c);
                else json.Append(c);
            }
            return json.Append('"');
        }

        public static StringBuilder QuoteAll(this StringBuilder json, IReadOnlyList<string> texts)
        {
            json.Append('[');
            for (int i = 0; texts != null && i < texts.Count; i++) json.Next().Quote(texts[i]);
            return json.Append(']');
        }

        public static StringBuilder Integer(this StringBuilder json, long value) =>
            value < 0 ? json.Append('-').Unsigned(unchecked((ulong)-value)) : json.Unsigned((ulong)value);

        public static StringBuilder Unsigned(this StringBuilder json, ulong value)
        {
            if (value >= 10) json.Unsigned(value / 10);
            return json.Append((char)('0' + value % 10));
        }

        /// <summary>To six places, for times and positions, which change in every frame: formatting a double makes garbage.</summary>
        public static StringBuilder Decimal(this StringBuilder json, double real)
        {
            if (!(Math.Abs(real) < 1e12)) return ((Value)real).WriteTo(json);
            long value = (long)Math.Round(real * 1e6);
            json.Append(value < 0 ? "-" : "").Integer(Math.Abs(value) / 1000000).Append('.');
            for (int unit = 100000; unit > 0; unit /= 10) json.Integer(Math.Abs(value) / unit % 10);
            return json;
        }

        public static StringBuilder Copy(this StringBuilder json, StringBuilder text)
        {
            for (int done = 0, count; (count = text.Read(done)) > 0; done += count) json.Append(scratch, 0, count);
            return json;
        }

        public static int CountLines(this StringBuilder text)
        {
            int lines = 0;
            for (int done = 0, count; (count = text.Read(done)) > 0; done += count)
                for (int i = 0; i < count; i++) lines += scratch[i] == '\n' ? 1 : 0;
            return lines;
        }

        /// <summary>In older runtimes, <c>Equals</c> also compares capacities.</summary>
        public static bool HasSameText(this StringBuilder one, StringBuilder other)
        {
            if (one.Length != other.Length) return false;
            for (int i = 0; i < one.Length; i++) if (one[i] != other[i]) return false;
            return true;
        }

        /// <summary>Fills the scratch buffer from <c>start</c> on, and says with how much.</summary>
        static int Read(this StringBuilder text, int start)
        {
            scratch = scratch ?? new char[1024];
            int count = Math.Min(scratch.Length, text.Length - start);
            text.CopyTo(start, scratch, 0, count);
            return count;
        }
    }
}
