// Shows your own state machines in Statescope. C++17; needs no exceptions or RTTI. MIT OR Apache-2.0.
//
//     auto scope = statescope::Emitter::connect();  // to `statescope listen`
//     auto hero = scope.machine("hero");
//
//     scope.frame();                                // in every frame
//     hero.active("Alive/Move/Run");
//
// Calls, from any thread, only append to a buffer, which a thread of the emitter's own writes out.
// Text is UTF-8. With MinGW, link ws2_32.
//
// To keep the system's headers out of your code, define STATESCOPE_SEPARATE everywhere, and also
// STATESCOPE_IMPLEMENTATION in one source file that includes this one.
#ifndef STATESCOPE_HPP
#define STATESCOPE_HPP

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <type_traits>
#include <utility>

namespace statescope {

/// Borrowed text. A null pointer is empty text.
struct Text : std::string_view {
    constexpr Text() = default;
    constexpr Text(const char* text) : std::string_view(text ? text : "") {}
    constexpr Text(std::string_view text) : std::string_view(text) {}
    Text(const std::string& text) : std::string_view(text) {}
};

/// A truth value, a number or borrowed text.
struct Value {
    enum class Kind { none, boolean, integer, unsigned_integer, single, real, text };
    Kind kind = Kind::none;
    std::int64_t integer = 0;
    double real = 0;
    Text text;

    Value() = default;
    template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
    Value(T value)
        : kind(std::is_same_v<T, bool> ? Kind::boolean : value < T{} ? Kind::integer : Kind::unsigned_integer),
          integer(static_cast<std::int64_t>(value)) {
        static_assert(sizeof(T) <= sizeof integer, "an integer may have 64 bits at most; send a wider one as text");
    }
    template <class T, std::enable_if_t<std::is_convertible_v<const T&, Text>, int> = 0>
    Value(const T& value) : kind(Kind::text), text(value) {}
    Value(float value) : kind(Kind::single), real(static_cast<double>(value)) {}
    Value(double value) : kind(Kind::real), real(value) {}
};

/// A transition that a machine may take. Give the target by its whole path.
struct Rule {
    Text source{}, target{}, guard{}, event{};
    /// For a timer, in place of an event: the seconds from its source's entry.
    double after = 0;
};

/// What a guard looked at: `{"grounded", true}` or `{"stamina", 8, ">=", 10}`.
struct Reading {
    Text name{};
    Value value{};
    Text op{};
    Value threshold{};
};

/// A place or a direction: `{x, y}`, `{x, y, z}`, or your own vector if it has members of those names.
struct Point {
    float parts[3]{};
    int size = 0;

    Point() = default;
    template <class X, class Y, std::enable_if_t<std::is_arithmetic_v<X> && std::is_arithmetic_v<Y>, int> = 0>
    Point(X x, Y y) : parts{static_cast<float>(x), static_cast<float>(y)}, size(2) {}
    template <class X, class Y, class Z, std::enable_if_t<std::is_arithmetic_v<Z>, int> = 0>
    Point(X x, Y y, Z z) : parts{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)}, size(3) {}
    template <class Vector, class = decltype(std::declval<Vector>().y)>
    Point(const Vector& vector) : Point(of(vector, 0)) {}

private:
    template <class Vector, class = decltype(std::declval<Vector>().z)>
    static Point of(const Vector& vector, int) { return {vector.x, vector.y, vector.z}; }
    template <class Vector>
    static Point of(const Vector& vector, long) { return {vector.x, vector.y}; }
};

/// Something to draw in the World view. It is at the machine, unless `at` says otherwise.
class Shape {
public:
    static Shape circle(double radius) { return Shape("circle", radius); }
    static Shape line_to(const Point& end) { return Shape("line", 0).with(&Shape::end_, end); }
    /// It opens by `degrees` from edge to edge, the way that the machine faces.
    static Shape cone(double range, double degrees) { return Shape("cone", range).with(&Shape::degrees_, degrees); }
    static Shape label(Text text) { return Shape("", 0).text(text); }

    Shape at(const Point& point) const { return with(&Shape::at_, point); }
    /// Turns a cone.
    Shape towards(const Point& direction) const { return with(&Shape::towards_, direction); }
    /// Borrowed text to show beside it.
    Shape text(Text words) const { return with(&Shape::text_, words); }

private:
    friend class Machine;
    Text kind_, text_{};
    double size_, degrees_ = 0;
    Point at_{}, end_{}, towards_{};

    Shape(Text kind, double size) : kind_(kind), size_(size) {}

    template <class T>
    Shape with(T Shape::*member, const T& value) const {
        Shape changed = *this;
        changed.*member = value;
        return changed;
    }

    void write(std::string& out) const;
};

/// The axis that points up. In 2D, `negative_y` is for a game whose y grows down the screen.
enum class Up { y, negative_y, z };

/// How an event ended. The last state of its route consumes it, or holds it as pending.
enum class Outcome { consumed, pending, ignored, lost, expired, dropped };

struct Options {
    /// Tells this game apart from others at the same listener.
    std::string game{};
    /// For a listener that asks for one. It is never written to a file.
    std::string token{};
    /// Lines are dropped while this much waits to be written. The emitter holds two such buffers.
    std::size_t buffer_bytes = std::size_t{4} << 20;
};

namespace detail {

using Clock = std::chrono::steady_clock;
using Millis = std::chrono::milliseconds;
using Lock = std::unique_lock<std::mutex>;
using Texts = std::initializer_list<Text>;
using Readings = std::initializer_list<Reading>;
using Shapes = std::initializer_list<Shape>;

inline void quote(std::string& out, Text text) {
    out += '"';
    for (const char c : text) {
        if (static_cast<unsigned char>(c) < 0x20) {
            out += c < 0x10 ? "\\u000" : "\\u001";
            out += "0123456789abcdef"[c & 15];
            continue;
        }
        if (c == '"' || c == '\\') out += '\\';
        out += c;
    }
    out += '"';
}

inline std::uint64_t bits(double value) {
    std::uint64_t all;
    std::memcpy(&all, &value, sizeof all);
    return all;
}

/// Games are often built with fast maths, which makes std::isfinite always true.
inline bool is_finite(double value) { return (bits(value) >> 52 & 0x7ff) != 0x7ff; }

inline void number(std::string& out, double value, bool single) {
    if (!is_finite(value)) return quote(out, bits(value) << 12 ? "NaN" : bits(value) >> 63 ? "-Infinity" : "Infinity");
    // Some standard libraries that games ship with have no to_chars for these.
    char digits[48];
    std::snprintf(digits, sizeof digits, "%.*g", single ? 7 : 15, value);
    const double read = single ? static_cast<double>(std::strtof(digits, nullptr)) : std::strtod(digits, nullptr);
    if (read < value || read > value) std::snprintf(digits, sizeof digits, "%.*g", single ? 9 : 17, value);
    for (const char* c = digits; *c; ++c) {
        if (std::strchr("0123456789+-e", *c)) {
            out += *c;
        } else if (out.back() != '.') {
            out += '.';  // whatever the locale has for it
        }
    }
}

inline void write(std::string& out, const Value& value) {
    switch (value.kind) {
        case Value::Kind::none: out += "null"; break;
        case Value::Kind::boolean: out += value.integer ? "true" : "false"; break;
        case Value::Kind::integer: out += std::to_string(value.integer); break;
        case Value::Kind::unsigned_integer: out += std::to_string(static_cast<std::uint64_t>(value.integer)); break;
        case Value::Kind::single: number(out, value.real, true); break;
        case Value::Kind::real: number(out, value.real, false); break;
        case Value::Kind::text: quote(out, value.text); break;
    }
}

/// Adds a comma, if needed, before the next item of a list or an object.
inline std::string& next(std::string& out) {
    if (!out.empty() && out.back() != '{' && out.back() != '[') out += ',';
    return out;
}

inline std::string& key(std::string& out, Text name) {
    quote(next(out), name);
    return out += ':';
}

inline void write_point(std::string& out, const Point& point) {
    out += '[';
    for (int i = 0; i < point.size; ++i) write(next(out), point.parts[i]);
    out += ']';
}

inline void unless_empty(std::string& out, Text name, Text text) {
    if (!text.empty()) quote(key(out, name), text);
}

template <class List>
void quote_all(std::string& out, const List& texts) {
    out += '[';
    for (const auto& text : texts) quote(next(out), text);
    out += ']';
}

/// Leaves the rule's object open.
inline void begin_rule(std::string& out, const Rule& rule) {
    next(out) += '{';
    unless_empty(out, "source", rule.source);
    unless_empty(out, "target", rule.target);
    unless_empty(out, "guard", rule.guard);
    if (rule.after > 0) write(key(out, "after"), rule.after);
}

/// What is needed to restate a machine, and its event so far. All but the names are JSON.
struct Entry {
    std::string name, head, active, position, facing;
    std::map<std::string, std::string, std::less<>> vars;
    std::string event, sender, route, data, candidates;
    /// A rule has won that leads back to its source, so the next path is written even if it is the same.
    bool reenters = false;

    void restate(std::string& out) const {
        if (active.empty() && vars.empty() && position.empty() && facing.empty()) return;
        key(out += head, "vars") += '{';
        for (const auto& var : vars) key(out, var.first) += var.second;
        out += '}';
        if (!position.empty()) key(out, "position") += position;
        if (!facing.empty()) key(out, "facing") += facing;
        if (!active.empty()) key(out, "active") += active;
        out += "}\n";
    }
};

/// Where lines go: a file if there is no port.
struct Destination {
    std::string place, port, hello;
};

/// What the game's threads and the writing thread share, under `mutex`.
struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    std::atomic<bool> closing{false}, abandoned{false};
    bool finished = false;
    std::string problem;

    std::string pending, line, scratch;
    std::size_t capacity = 0, limit = 0;
    std::uint64_t gap = 0, dropped = 0;

    Clock::time_point start = Clock::now();
    std::int64_t frame = 0, instances = 1;
    std::string frame_line, outline_line;
    std::list<Entry> machines;
    std::map<std::string, std::size_t, std::less<>> name_counts;
    std::map<std::string, std::string, std::less<>> charts;
    /// These live on until there is another line, so that shutting down does not empty the last frame.
    std::list<Entry> destroyed;

    /// Queues whole lines. After one is dropped all are, until the machines have been restated.
    void queue(std::string_view lines) {
        if (gap == 0 && pending.size() + lines.size() <= limit) {
            pending += lines;
        } else {
            drop(lines);
        }
    }

    void push(std::string_view lines) {
        queue_destroyed();
        queue(lines);
    }

    void queue_destroyed() {
        for (Entry& machine : destroyed) queue(machine.head += ",\"destroyed\":true}\n");
        destroyed.clear();
    }

    void drop(std::string_view lines) {
        for (auto end = lines.find('\n'); end != lines.npos; end = lines.find('\n', end + 1)) ++gap, ++dropped;
    }

    /// Starts the empty queue with the gap and all that a reader needs to carry on.
    void restate() {
        pending += "{\"dropped\":" + std::to_string(std::exchange(gap, std::uint64_t{0})) + "}\n" + frame_line + outline_line;
        for (const auto& chart : charts) pending += chart.second;
        for (const Entry& machine : machines) machine.restate(pending);
        for (const Entry& machine : destroyed) machine.restate(pending);
        limit = pending.size() + capacity;
        pending.reserve(limit);
    }
};

/// Locks, unless there is nothing to write to.
inline Lock hold(Shared* shared) { return shared && !shared->closing ? Lock(shared->mutex) : Lock(); }

#ifdef STATESCOPE_SEPARATE
#define STATESCOPE_LINKAGE
#else
#define STATESCOPE_LINKAGE inline
#endif
STATESCOPE_LINKAGE void deliver(Shared& shared, const Destination& destination);

}  // namespace detail

inline void Shape::write(std::string& out) const {
    detail::next(out) += '{';
    if (kind_ == "line") detail::write_point(detail::key(out, kind_), end_);
    if (kind_ == "circle" || kind_ == "cone") detail::write(detail::key(out, kind_), static_cast<float>(size_));
    if (kind_ == "cone") detail::write(detail::key(out, "degrees"), static_cast<float>(degrees_));
    if (at_.size > 0) detail::write_point(detail::key(out, "at"), at_);
    if (towards_.size > 0) detail::write_point(detail::key(out, "towards"), towards_);
    if (kind_.empty() || !text_.empty()) detail::quote(detail::key(out, "label"), text_);
    out += '}';
}

/// One of your machines. It is gone from the trace when this is destroyed. A default one does nothing.
class Machine {
public:
    Machine() = default;
    Machine(Machine&& other) noexcept { *this = std::move(other); }
    Machine& operator=(Machine&& other) noexcept {
        if (this == &other) return *this;
        destroy();
        shared_ = std::move(other.shared_);
        if (shared_) entry_ = other.entry_;
        return *this;
    }
    ~Machine() { destroy(); }

    /// The active path, such as "Alive/Move/Run". Call it on each change or in each frame: only changes are written.
    void active(Text path) {
        if (const auto lock = hold()) {
            detail::quote(fresh(), path);
            activate();
        }
    }

    /// All active paths of a machine with parallel states, in braces or in any container.
    template <class Paths = detail::Texts, std::enable_if_t<!std::is_convertible_v<const Paths&, Text>, int> = 0>
    void active(const Paths& paths) {
        if (const auto lock = hold()) {
            detail::quote_all(fresh(), paths);
            activate();
        }
    }

    /// A variable. Only changes are written.
    void set(Text name, const Value& value) {
        const auto lock = hold();
        if (!lock) return;
        detail::write(fresh(), value);
        auto var = entry_->vars.find(std::string_view(name));
        if (var == entry_->vars.end()) var = entry_->vars.emplace(name, "").first;
        if (var->second == shared_->scratch) return;
        var->second = shared_->scratch;
        detail::key(begin_line("vars") += '{', name) += var->second;
        end_line("}}\n");
    }

    /// Where the machine is, for the World view. Only changes are written.
    void position(const Point& point) { place("position", &detail::Entry::position, point); }

    /// Which way it faces. Only changes are written.
    void facing(const Point& direction) { place("facing", &detail::Entry::facing, direction); }

    /// Shows a shape in the World view, in this frame.
    void draw(const Shape& shape) {
        if (const auto lock = hold()) {
            shape.write(begin_line("shapes") += '[');
            end_line("]}\n");
        }
    }

    /// A whole event, with the states that were asked, in order. Call it before the `active` that it causes.
    template <class States = detail::Texts>
    void event(Text name, const States& route, Outcome outcome = Outcome::consumed, Text sender = {}) {
        begin_event(name, sender);
        for (const auto& state : route) visit(state);
        end_event(outcome);
    }

    /// Starts an event, for a dispatch loop. If the path changes or another event begins before
    /// `end_event`, the state that was visited last has consumed it. `sender` is another machine's name.
    void begin_event(Text name, Text sender = {}) {
        if (const auto lock = hold()) {
            finish_event(Outcome::consumed);
            detail::quote(entry_->event, name);
            entry_->sender = sender;
        }
    }

    /// A field of the event's payload.
    void field(Text name, const Value& value) {
        if (const auto lock = hold_event()) detail::write(detail::key(entry_->data, name), value);
    }

    /// The event reaches this state.
    void visit(Text state) {
        if (const auto lock = hold_event()) detail::quote(detail::next(entry_->route), state);
    }

    void end_event(Outcome outcome) {
        if (const auto lock = hold()) finish_event(outcome);
    }

    /// The rule's guard was false. Like `won` and `lost`, it is about the event that has begun, or else polled.
    /// The readings may be in any container, and the shapes show what the guard tested.
    template <class Readings = detail::Readings>
    void refused(const Rule& rule, const Readings& readings = {}, detail::Shapes shapes = {}) {
        candidate(rule, "holds", false, {}, readings, shapes);
    }

    /// The rule is taken. Call it before the `active` that follows.
    template <class Readings = detail::Readings>
    void won(const Rule& rule, const Readings& readings = {}, detail::Shapes shapes = {}) {
        candidate(rule, "won", true, {}, readings, shapes);
    }

    /// The rule applied, but is not taken.
    template <class Readings = detail::Readings>
    void lost(const Rule& rule, Text reason, const Readings& readings = {}, detail::Shapes shapes = {}) {
        candidate(rule, "won", false, reason, readings, shapes);
    }

    /// The rule is chosen, but has to wait for something such as "its exit time". Call it once; a later `active` ends the wait.
    template <class Readings = detail::Readings>
    void waits(const Rule& rule, Text what, const Readings& readings = {}, detail::Shapes shapes = {}) {
        candidate(rule, "waits", what, {}, readings, shapes);
    }

    /// The state should be active at the end of this frame or of one of the next. `statescope check` verifies it.
    void expect(Text state, unsigned within_frames = 0) {
        const auto lock = hold();
        if (!lock) return;
        detail::quote(begin_line("expect"), state);
        detail::write(detail::key(shared_->line, "within"), within_frames);
        end_line();
    }

private:
    friend class Emitter;
    std::shared_ptr<detail::Shared> shared_;
    std::list<detail::Entry>::iterator entry_{};

    detail::Lock hold() const { return detail::hold(shared_.get()); }

    detail::Lock hold_event() {
        auto lock = hold();
        return lock && in_event() ? std::move(lock) : detail::Lock();
    }

    /// An event that is never ended must not grow for ever: it is dropped once no buffer could hold it.
    bool in_event() {
        const std::size_t bytes = entry_->route.size() + entry_->data.size() + entry_->candidates.size();
        if (bytes > shared_->limit) finish_event(Outcome::dropped);
        return !entry_->event.empty();
    }

    std::string& fresh() { return shared_->scratch.erase(); }
    std::string& begin_line(Text key) { return detail::key(shared_->line = entry_->head, key); }
    void end_line(const char* end = "}\n") { shared_->push(shared_->line += end); }

    void place(Text key, std::string detail::Entry::*member, const Point& point) {
        const auto lock = hold();
        if (!lock) return;
        detail::write_point(fresh(), point);
        std::string& last = (*entry_).*member;
        if (last == shared_->scratch) return;
        begin_line(key) += last = shared_->scratch;
        end_line();
    }

    void activate() {
        if (!std::exchange(entry_->reenters, false) && entry_->active == shared_->scratch) return;
        finish_event(Outcome::consumed);
        begin_line("active") += entry_->active = shared_->scratch;
        end_line();
    }

    void finish_event(Outcome outcome) {
        static constexpr const char* words[] = {"consumed", "pending", "ignored", "lost", "expired", "dropped"};
        detail::Entry& entry = *entry_;
        if (entry.event.empty()) return;
        std::string& line = begin_line("event") += entry.event;
        detail::unless_empty(line, "from", entry.sender);
        if (!entry.data.empty()) detail::key(line, "data").append("{").append(entry.data) += '}';
        if (!entry.route.empty()) detail::key(line, "route").append("[").append(entry.route) += ']';
        if (!entry.candidates.empty()) detail::key(line, "candidates").append("[").append(entry.candidates) += ']';
        detail::quote(detail::key(line, "status"), words[static_cast<int>(outcome)]);
        end_line();
        for (std::string* part : {&entry.event, &entry.data, &entry.route, &entry.candidates}) part->clear();
    }

    template <class Readings>
    void candidate(const Rule& rule, Text key, const Value& verdict, Text reason, const Readings& readings,
                   detail::Shapes shapes) {
        const auto lock = hold();
        if (!lock) return;
        entry_->reenters |= verdict.integer != 0 && !rule.target.empty() && rule.source == rule.target;
        const bool polled = !in_event();
        std::string& out = polled ? begin_line("candidates") += '[' : entry_->candidates;
        detail::begin_rule(out, rule);
        detail::write(detail::key(out, key), verdict);
        detail::unless_empty(out, "reason", reason);
        if (readings.size() > 0) detail::key(out, "values") += '[';
        for (const Reading& reading : readings) {
            detail::quote(detail::key(detail::next(out) += '{', "name"), reading.name);
            detail::write(detail::key(out, "value"), reading.value);
            detail::unless_empty(out, "op", reading.op);
            if (!reading.op.empty()) detail::write(detail::key(out, "threshold"), reading.threshold);
            out += '}';
        }
        if (readings.size() > 0) out += ']';
        if (shapes.size() > 0) detail::key(out, "shapes") += '[';
        for (const Shape& shape : shapes) shape.write(out);
        out += shapes.size() > 0 ? "]}" : "}";
        if (polled) end_line("]}\n");
    }

    void destroy() {
        if (const auto lock = hold()) {
            finish_event(Outcome::consumed);
            const auto name_counts = shared_->name_counts.find(entry_->name);
            if (--name_counts->second == 0) shared_->name_counts.erase(name_counts);
            shared_->destroyed.splice(shared_->destroyed.end(), shared_->machines, entry_);
        }
        shared_.reset();
    }
};

/// Sends the lines of any number of machines to one place. A default one does nothing, as do its machines.
class Emitter {
public:
    Emitter() = default;
    Emitter(Emitter&&) = default;
    Emitter& operator=(Emitter&& other) noexcept {
        if (this == &other) return *this;
        close();
        shared_ = std::move(other.shared_);
        thread_ = std::move(other.thread_);
        return *this;
    }
    ~Emitter() { close(); }

    /// Sends to `statescope listen`, which may start later, or restart.
    static Emitter connect(Text host = "127.0.0.1", std::uint16_t port = 8080, const Options& options = {}) {
        return Emitter(host, std::to_string(port), options);
    }

    /// Writes a `.jsonl` file, replacing what it held.
    static Emitter to_file(Text path, const Options& options = {}) { return Emitter(path, "", options); }

    /// Whether it is a default one.
    bool is_off() const { return !shared_; }

    /// Adds a machine. Several may have one name. Those that name the same chart share it.
    [[nodiscard]] Machine machine(Text name, Text chart = {}) {
        Machine made;
        const auto lock = hold();
        if (!lock) {
            report_use_after_close();
            return made;
        }
        shared_->queue_destroyed();
        made.shared_ = shared_;
        made.entry_ = shared_->machines.emplace(shared_->machines.end());
        made.entry_->name = name;
        std::string& head = made.entry_->head = "{";
        detail::quote(detail::key(head, "machine"), name);
        if (shared_->name_counts[made.entry_->name]++ > 0) detail::write(detail::key(head, "instance"), ++shared_->instances);
        detail::unless_empty(head, "chart", chart);
        return made;
    }

    /// Begins the next frame, timed by a steady clock. What comes before the first is frame 0.
    void frame() {
        if (const auto lock = hold()) {
            const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(detail::Clock::now() - shared_->start);
            begin_frame(shared_->frame + 1, static_cast<double>(micros.count()) / 1e6);
        }
    }

    /// Begins a frame with the game's own number and time. Repeating the number does nothing.
    void frame(std::int64_t number, double seconds) {
        if (const auto lock = hold()) begin_frame(number, seconds);
    }

    /// Declares a chart, so that the states and rules that are never reached show too. States are whole paths.
    template <class States = detail::Texts, class Rules = std::initializer_list<Rule>, class Parallel = detail::Texts,
              class Initial = detail::Texts>
    void chart(Text name, const States& states, const Rules& rules = {}, const Parallel& parallel = {},
               const Initial& initial = {}) {
        const auto lock = hold();
        if (!lock) return;
        std::string& line = shared_->charts[std::string(name)] = "{";
        detail::quote(detail::key(line, "chart"), name);
        detail::quote_all(detail::key(line, "states"), states);
        detail::quote_all(detail::key(line, "parallel"), parallel);
        detail::quote_all(detail::key(line, "initial"), initial);
        detail::key(line, "rules") += '[';
        for (const auto& given : rules) {
            const Rule& rule = given;
            detail::begin_rule(line, rule);
            detail::unless_empty(line, "event", rule.event);
            line += '}';
        }
        shared_->push(line += "]}\n");
    }

    /// The level's walls for the World view: lines of points, in braces or in any containers. It replaces the last outline.
    template <class Lines = std::initializer_list<std::initializer_list<Point>>>
    void outline(const Lines& lines, Up up = Up::y) {
        const auto lock = hold();
        if (!lock) return;
        std::string& out = shared_->outline_line = "{\"outline\":[";
        for (const auto& line : lines) {
            detail::next(out) += '[';
            for (const auto& point : line) detail::write_point(detail::next(out), point);
            out += ']';
        }
        detail::quote(detail::key(out += ']', "up"), up == Up::y ? "y" : up == Up::z ? "z" : "-y");
        shared_->push(out += "}\n");
    }

    /// A remark on the timeline.
    void note(Text text) {
        if (const auto lock = hold()) {
            detail::quote(shared_->line = "{\"note\":", text);
            shared_->push(shared_->line += "}\n");
        }
    }

    /// Why nothing is being delivered, or empty text.
    std::string problem() const {
        if (!shared_) return {};
        const detail::Lock lock(shared_->mutex);
        return shared_->problem;
    }

    /// How many lines were dropped. The trace shows a gap for them.
    std::uint64_t dropped() const {
        if (!shared_) return 0;
        const detail::Lock lock(shared_->mutex);
        return shared_->dropped;
    }

    /// Delivers what is left, for a second at most, and ends the thread. Later calls do nothing.
    void close() {
        if (!thread_.joinable()) return;
        detail::Lock lock(shared_->mutex);
        const auto finished = [&] { return shared_->finished; };
        shared_->closing = true;
        shared_->changed.notify_all();
        shared_->abandoned = !shared_->changed.wait_for(lock, detail::Millis(900), finished);
        // Only a hung disk or name server keeps the thread beyond this.
        const bool ended = shared_->changed.wait_for(lock, detail::Millis(100), finished);
        lock.unlock();
        ended ? thread_.join() : thread_.detach();
    }

private:
    std::shared_ptr<detail::Shared> shared_;
    std::thread thread_;

    Emitter(Text place, const std::string& port, const Options& options) : shared_(std::make_shared<detail::Shared>()) {
        shared_->capacity = shared_->limit = options.buffer_bytes;
        shared_->pending.reserve(options.buffer_bytes);
        std::string hello = "{";
        detail::unless_empty(hello, "game", options.game);
        // Two games may start in the same tick of the clock.
        const std::string run = std::to_string(std::chrono::system_clock::now().time_since_epoch().count()) + "-" +
                                std::to_string(std::hash<void*>()(shared_.get()) % 1000003);
        detail::quote(detail::key(hello, "run"), run);
        if (!port.empty()) detail::unless_empty(hello, "token", options.token);
        thread_ = std::thread([shared = shared_, to = detail::Destination{std::string(place), port, hello + "}\n"}] {
            detail::deliver(*shared, to);
            const detail::Lock lock(shared->mutex);
            shared->finished = true;
            shared->changed.notify_all();
        });
    }

    detail::Lock hold() const { return detail::hold(shared_.get()); }

    /// A default emitter is meant to do nothing, but a closed one that gets a new machine is a mistake.
    void report_use_after_close() {
        if (!shared_) return;
        const detail::Lock lock(shared_->mutex);
        shared_->problem = "the emitter is closed, so new machines are not recorded; make a new emitter";
    }

    void begin_frame(std::int64_t number, double seconds) {
        if (number == shared_->frame && !shared_->frame_line.empty()) return;
        std::string& line = shared_->frame_line = "{";
        detail::write(detail::key(line, "frame"), shared_->frame = number);
        if (detail::is_finite(seconds)) detail::write(detail::key(line, "time"), seconds);
        shared_->push(line += "}\n");
    }
};

}  // namespace statescope

#endif  // STATESCOPE_HPP

#if (!defined(STATESCOPE_SEPARATE) || defined(STATESCOPE_IMPLEMENTATION)) && !defined(STATESCOPE_IMPLEMENTED)
#define STATESCOPE_IMPLEMENTED

#include <cerrno>
#include <system_error>

#ifdef _WIN32
#if defined(_WINSOCKAPI_) && !defined(_WINSOCK2API_)
#error "Include statescope.hpp before windows.h, or define WIN32_LEAN_AND_MEAN or STATESCOPE_SEPARATE."
#endif
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <share.h>
#include <winsock2.h>
#include <ws2tcpip.h>
#ifdef _MSC_VER
#pragma comment(lib, "ws2_32.lib")
#endif
#else
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>
#endif

namespace statescope::detail {

#ifdef _WIN32
using Socket = SOCKET;
using Size = int;
inline constexpr Socket no_socket = INVALID_SOCKET;

struct ThreadSetup {
    WSADATA data{};
    const bool started = ::WSAStartup(MAKEWORD(2, 2), &data) == 0;
    ~ThreadSetup() {
        if (started) ::WSACleanup();
    }
};

inline int socket_error() { return ::WSAGetLastError(); }
inline bool is_busy(int error) { return error == WSAEWOULDBLOCK; }
inline void close_socket(Socket socket) { ::closesocket(socket); }
inline int poll_one(pollfd& one, int millis) { return ::WSAPoll(&one, 1, millis); }

inline bool prepare(Socket socket) {
    u_long on = 1;
    ::SetHandleInformation(reinterpret_cast<HANDLE>(socket), HANDLE_FLAG_INHERIT, 0);
    return ::ioctlsocket(socket, static_cast<long>(FIONBIO), &on) == 0;
}

inline std::FILE* create_file(const std::string& path) {
    std::wstring wide(path.size() + 1, L'\0');
    ::MultiByteToWideChar(CP_UTF8, 0, path.c_str(), -1, wide.data(), static_cast<int>(wide.size()));
    return ::_wfsopen(wide.c_str(), L"wb", _SH_DENYWR);
}
#else
using Socket = int;
using Size = std::size_t;
inline constexpr Socket no_socket = -1;

/// The game's signals are not for this thread, and a broken pipe's must not end the game.
struct ThreadSetup {
    ThreadSetup() {
        sigset_t all;
        sigfillset(&all);
        for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
        ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    }
};

inline int socket_error() { return errno; }
inline bool is_busy(int error) { return error == EAGAIN || error == EINPROGRESS || error == EINTR; }
inline void close_socket(Socket socket) { ::close(socket); }
inline int poll_one(pollfd& one, int millis) { return ::poll(&one, 1, millis); }

inline bool prepare(Socket socket) {
#ifdef SO_NOSIGPIPE
    // macOS sends it to the process, not to the thread.
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
#endif
    return ::fcntl(socket, F_SETFD, FD_CLOEXEC) == 0 && ::fcntl(socket, F_SETFL, O_NONBLOCK) == 0;
}

inline std::FILE* create_file(const std::string& path) { return std::fopen(path.c_str(), "wb"); }
#endif

/// A connection to a listener. No call but resolving the host's name outlasts the emitter.
class Connection {
public:
    std::string problem;

    Connection(const Shared& shared, const Destination& to) : shared_(shared) {
        addrinfo hints{}, *addresses = nullptr;
        hints.ai_socktype = SOCK_STREAM;
        problem = "the host's name is unknown";
        if (::getaddrinfo(to.place.c_str(), to.port.c_str(), &hints, &addresses) != 0) return;
        problem = "nothing listens there";
        for (const addrinfo* address = addresses; address && !open(*address); address = address->ai_next) shut();
        ::freeaddrinfo(addresses);
    }
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() { shut(); }

    bool is_open() const { return socket_ != no_socket; }

    bool send(std::string_view bytes) {
        // A listener never replies, so anything to read means that it is gone, or is none.
        pollfd incoming{socket_, POLLIN, 0};
        if (poll_one(incoming, 0) > 0) return false;
        while (!bytes.empty()) {
            const auto sent = ::send(socket_, bytes.data(), static_cast<Size>(bytes.substr(0, 1 << 16).size()), 0);
            if (sent >= 0) {
                bytes.remove_prefix(static_cast<std::size_t>(sent));
            } else if (!is_busy(socket_error()) || !await_room(std::chrono::hours(24))) {
                return false;
            }
        }
        return true;
    }

private:
    const Shared& shared_;
    Socket socket_ = no_socket;

    bool open(const addrinfo& address) {
        socket_ = ::socket(address.ai_family, address.ai_socktype, address.ai_protocol);
        if (!is_open() || !prepare(socket_)) return false;
        int on = 1, error = 0;
        socklen_t size = sizeof error;
        ::setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, reinterpret_cast<const char*>(&on), sizeof on);
        if (::connect(socket_, address.ai_addr, static_cast<socklen_t>(address.ai_addrlen)) == 0) return true;
        return is_busy(socket_error()) && await_room(Millis(3000)) &&
               ::getsockopt(socket_, SOL_SOCKET, SO_ERROR, reinterpret_cast<char*>(&error), &size) == 0 && error == 0;
    }

    void shut() {
        if (is_open()) close_socket(std::exchange(socket_, no_socket));
    }

    bool await_room(Millis patience) const {
        const auto began = Clock::now();
        while (!shared_.abandoned && Clock::now() - began < (shared_.closing ? Millis(250) : patience)) {
            pollfd outgoing{socket_, POLLOUT, 0};
            if (poll_one(outgoing, 20) > 0) return true;
        }
        return false;
    }
};

/// Hands the queue to `send` until the emitter has closed and all is sent, or else returns false.
template <class Send>
bool pump(Shared& shared, const Destination& to, Send send) {
    if (!send(to.hello)) return false;
    std::string taken;
    taken.reserve(shared.capacity);
    Lock lock(shared.mutex);
    shared.problem.clear();
    do {
        shared.changed.wait_for(lock, Millis(10), [&] { return shared.closing.load(); });
        taken.erase().swap(shared.pending);
        shared.limit = shared.capacity;
        if (shared.gap > 0) shared.restate();
        lock.unlock();
        const bool sent = send(taken);
        lock.lock();
        if (!sent) {
            // The next reader may be a new one, to whom the rest means nothing.
            shared.drop(taken);
            shared.drop(shared.pending);
            shared.pending.clear();
            shared.restate();
            return false;
        }
    } while (!shared.closing || !shared.pending.empty() || shared.gap > 0);
    return true;
}

inline void deliver_to_file(Shared& shared, const Destination& to) {
    std::FILE* const file = create_file(to.place);
    int error = errno;
    const bool written = file && pump(shared, to, [&](std::string_view bytes) {
        const bool fine = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0;
        error = errno;
        return fine;
    });
    if (file) std::fclose(file);
    if (written) return;
    const std::string problem = "cannot write " + to.place + ": " + std::generic_category().message(error);
    std::fprintf(stderr, "statescope: %s\n", problem.c_str());
    const Lock lock(shared.mutex);
    shared.problem = problem;
}

STATESCOPE_LINKAGE void deliver(Shared& shared, const Destination& to) {
    [[maybe_unused]] const ThreadSetup setup;
    if (to.port.empty()) return deliver_to_file(shared, to);
    // Closing earns one more try, as the listener may have only just started.
    for (bool last = false; !last && !shared.abandoned;) {
        last = shared.closing;
        std::string problem;
        {
            Connection connection(shared, to);
            problem = connection.problem;
            if (connection.is_open()) {
                if (pump(shared, to, [&](std::string_view bytes) { return connection.send(bytes); })) return;
                problem = "the listener has left, or wants another token";
                last = shared.closing;
            }
        }
        Lock lock(shared.mutex);
        shared.problem = "cannot reach " + to.place + ":" + to.port + ": " + problem;
        shared.changed.wait_for(lock, Millis(500), [&] { return shared.closing.load(); });
    }
}

}  // namespace statescope::detail

#endif  // the implementation
