// Turns what Boost.SML logs into events and candidates. Part of statescope_sml.hpp. MIT OR Apache-2.0.
//
// SML logs a guard's type and result, but not its row. It tries a state's rows in order, so this follows along in the table.
#ifndef STATESCOPE_SML_LOGGER_HPP
#define STATESCOPE_SML_LOGGER_HPP

#include <deque>
#include <functional>
#include <optional>

#include "statescope_sml_table.hpp"

namespace statescope::sml_detail {

/// A row that was tried, and the results of the single guards in it so far.
struct Attempt {
    PlacedRule rule;
    std::vector<Reading> readings{};
    bool holds = false;
};

/// An event, or one round of anonymous transitions.
struct Step {
    std::string event, sender{};
    std::vector<std::string> route{};
    std::vector<Attempt> attempts{};
    /// The leaves after it, if it changed any.
    std::vector<std::string> active{};
    bool is_logged = false, is_handled = false;
};

/// An active state that has been offered a step's event, with the rows that it has yet to try.
struct Offer {
    Key table;
    std::size_t step;
    std::string path;
    std::deque<Attempt> rows{};
    bool is_taken = false;

    /// Such a row is taken without a word in the log.
    bool ends_silently() const {
        return !is_taken && !rows.empty() && rows[0].rule.row->guard.kind == Guard::Kind::none && rows[0].rule.target.empty();
    }
};

/// The guard's result from those of its parts, or none while `waiting` has yet to be logged.
inline std::optional<bool> evaluate(const Guard& guard, const std::vector<Reading>& results, std::size_t& used, const Guard*& waiting) {
    if (guard.kind == Guard::Kind::single) {
        if (used < results.size()) return results[used++].value.integer != 0;
        waiting = &guard;
        return std::nullopt;
    }
    for (const Guard& part : guard.parts) {
        const auto result = evaluate(part, results, used, waiting);
        if (!result) return result;
        if (guard.kind == Guard::Kind::negation) return !*result;
        if (*result == (guard.kind == Guard::Kind::any)) return result;
    }
    return guard.kind != Guard::Kind::any;
}

class Logger {
public:
    Machine& trace() { return trace_; }

    template <class Sm, class Event>
    void log_process_event(const Event&) {
        if constexpr (is_reported<Event>) {
            if (depth_ > 0) offer(key<Sm>(), event_name<Event>());
        }
    }

    template <class Sm, class G, class Event>
    void log_guard(const G&, const Event&, bool result) {
        if constexpr (is_reported<Event>) {
            if (depth_ > 0) on_guard(key<Sm>(), key<typename GuardInfo<G>::Single>(), event_name<Event>(), result);
        }
    }

    template <class Sm, class Action, class Event>
    void log_action(const Action&, const Event&) {}

    template <class Sm, class Source, class Target>
    void log_state_change(const Source&, const Target&) {
        if (depth_ > 0) on_change(key<Sm>(), name_of(static_cast<typename Source::type*>(nullptr)));
    }

protected:
    void attach(Machine machine, std::function<void(Configuration&)> read) {
        trace_ = std::move(machine);
        read_ = std::move(read);
        trace_.active(leaves());
    }

    /// One call of `process_event`. An action may make another, and all is written when the outermost ends.
    struct Call {
        Logger& logger;
        const std::size_t step;
        bool is_handled = false;

        Call(Logger& of, const std::string& event, Text sender) : logger(of), step(of.steps_.size()) {
            ++logger.depth_;
            logger.steps_.push_back({event, std::string(sender)});
        }
        ~Call() {
            logger.steps_[step].is_handled = is_handled;
            if (--logger.depth_ == 0) logger.write();
        }
    };

private:
    Machine trace_;
    std::function<void(Configuration&)> read_;
    std::vector<Step> steps_;
    std::vector<Offer> offers_;
    std::optional<std::size_t> last_change_;
    int depth_ = 0;

    // SML hands the logger a state's name in several forms.
    template <class State>
    static std::string name_of(State*) { return StateInfo<State>::name(); }
    template <class Inner, class Alias>
    static std::string name_of(Inner (*)(Alias)) { return type_name<Alias>(); }

    Configuration configuration() const {
        Configuration all;
        read_(all);
        return all;
    }

    std::vector<std::string> leaves() const {
        std::vector<std::string> paths;
        for (const ActiveTable& active : configuration()) {
            for (std::size_t region = 0; region < active.states.size(); ++region) {
                const std::string& state = active.states[region];
                if (!active.table->machine(state)) paths.push_back(active.table->region_path(active.path, region) + "/" + state);
            }
        }
        return paths;
    }

    void offer(Key table, const std::string& event) {
        const Configuration all = configuration();
        for (const ActiveTable& active : all) {
            if (active.table->type != table) continue;
            // A sub-machine gets the event that its parent has just been offered. Any other is queued, deferred or anonymous.
            std::optional<std::size_t> step;
            for (const Offer& outer : offers_) {
                if (outer.path == active.path && !outer.is_taken && steps_[outer.step].event == event) step = outer.step;
            }
            const auto has_had_it = [&](const Offer& inner) { return inner.step == step && is_inside(inner.path, active.path); };
            if (std::any_of(offers_.begin(), offers_.end(), has_had_it)) {
                const auto is_twin = [&](const ActiveTable& other) { return &other > &active && other.table->type == table; };
                if (std::any_of(all.begin(), all.end(), is_twin)) continue;
                step.reset();
            }
            if (!step && (steps_.back().is_logged || steps_.back().event != event)) steps_.push_back({event});
            return add_offers(active, step.value_or(steps_.size() - 1));
        }
    }

    void add_offers(const ActiveTable& active, std::size_t step) {
        steps_[step].is_logged = true;
        const std::string& event = steps_[step].event;
        for (std::size_t region = 0; region < active.states.size(); ++region) {
            const std::string prefix = active.table->region_path(active.path, region), &state = active.states[region];
            Offer made{active.table->type, step, prefix + "/" + state};
            for (const std::string& source : {state, std::string()}) {
                for (const std::string& trigger : {event, std::string("*")}) {
                    for (const Row& row : active.table->rows) {
                        if (row.source == source && row.event == trigger && (trigger == event || !event.empty())) made.rows.push_back({{row, prefix}});
                    }
                }
            }
            offers_.push_back(std::move(made));
        }
    }

    static bool is_inside(const std::string& path, const std::string& outer) { return path.rfind(outer + "/", 0) == 0; }

    /// A state gets an event only if nothing inside it takes it.
    bool is_reached(const Offer& outer) const {
        return std::none_of(offers_.begin(), offers_.end(), [&](const Offer& inner) {
            return inner.step == outer.step && is_inside(inner.path, outer.path) && (inner.is_taken || inner.ends_silently());
        });
    }

    /// The first offer of the latest step that has a next row and fits.
    template <class Fits>
    Offer* find_offer(Key table, Fits fits) {
        Offer* found = nullptr;
        for (Offer& one : offers_) {
            if (one.table != table || one.is_taken || one.rows.empty() || (found && found->step >= one.step)) continue;
            if (is_reached(one) && fits(one)) found = &one;
        }
        return found;
    }

    void on_guard(Key table, Key guard, const std::string& event, bool result) {
        const Guard* waiting = nullptr;
        const auto result_of = [&](const Attempt& attempt) {
            std::size_t used = 0;
            return evaluate(attempt.rule.row->guard, attempt.readings, used, waiting);
        };
        Offer* const asked = find_offer(table, [&](const Offer& one) {
            return steps_[one.step].event == event && !result_of(one.rows[0]) && waiting->type == guard;
        });
        if (!asked) return;
        Attempt& attempt = asked->rows[0];
        result_of(attempt);
        attempt.readings.push_back({waiting->text, result});
        const auto holds = result_of(attempt);
        // A row with a target is decided by its change of state, which is logged next.
        if (holds && (!*holds || attempt.rule.target.empty())) decide(*asked, *holds);
    }

    void on_change(Key table, const std::string& source) {
        Offer* const taker = find_offer(table, [&](const Offer& one) {
            const Attempt& next = one.rows[0];
            const Guard* waiting = nullptr;
            std::size_t used = 0;
            const bool is_source = next.rule.row->source.empty() ? source.empty() : next.rule.row->source == source;
            return is_source && !next.rule.target.empty() && evaluate(next.rule.row->guard, next.readings, used, waiting) == true;
        });
        const std::size_t step = taker ? taker->step : steps_.size() - 1;
        if (taker) decide(*taker, true);
        // SML logs a change before it makes it, so these are the leaves that the step before has led to.
        if (last_change_ && *last_change_ < step) steps_[*last_change_].active = leaves();
        last_change_ = (std::max)(step, last_change_.value_or(0));
    }

    void decide(Offer& asked, bool holds) {
        asked.rows[0].holds = asked.is_taken = holds;
        steps_[asked.step].attempts.push_back(std::move(asked.rows[0]));
        asked.rows.pop_front();
    }

    void write() {
        if (last_change_) steps_[*last_change_].active = leaves();
        // An event starts at the innermost states.
        std::stable_sort(offers_.begin(), offers_.end(), [](const Offer& a, const Offer& b) {
            return std::count(a.path.begin(), a.path.end(), '/') > std::count(b.path.begin(), b.path.end(), '/');
        });
        for (Offer& one : offers_) {
            if (steps_[one.step].event.empty() || !is_reached(one)) continue;
            steps_[one.step].route.push_back(one.path);
            if (one.ends_silently()) decide(one, true);
        }
        for (const Step& step : steps_) write(step);
        steps_.clear();
        offers_.clear();
        last_change_.reset();
    }

    void write(const Step& step) {
        Outcome outcome = step.is_handled ? Outcome::consumed : Outcome::ignored;
        if (!step.event.empty()) trace_.begin_event(step.event, step.sender);
        for (const std::string& state : step.route) trace_.visit(state);
        for (const Attempt& attempt : step.attempts) {
            const Row& row = *attempt.rule.row;
            // A single guard's result says it all.
            const auto& readings = row.guard.parts.empty() ? std::vector<Reading>() : attempt.readings;
            if (attempt.holds) outcome = row.defers ? Outcome::pending : Outcome::consumed;
            if (!attempt.holds) trace_.refused(attempt.rule, readings);
            if (attempt.holds && !row.defers) trace_.won(attempt.rule, readings);
        }
        trace_.end_event(outcome);
        if (!step.active.empty()) trace_.active(step.active);
    }
};

}  // namespace statescope::sml_detail

#endif  // STATESCOPE_SML_LOGGER_HPP
