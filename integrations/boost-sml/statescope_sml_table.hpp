// A Boost.SML transition table as plain data. Part of statescope_sml.hpp. MIT OR Apache-2.0.
#ifndef STATESCOPE_SML_TABLE_HPP
#define STATESCOPE_SML_TABLE_HPP

#include <algorithm>
#include <boost/sml.hpp>
#include <vector>

#include "statescope.hpp"

namespace statescope::sml_detail {

namespace aux = boost::sml::aux;
namespace back = boost::sml::back;
namespace front = boost::sml::front;

/// Identifies a type without RTTI.
using Key = const void*;
template <class T>
Key key() {
    static char unique;
    return &unique;
}

/// Without its namespaces.
template <class T>
std::string type_name() {
    const std::string name = aux::string<T>::c_str();
    const auto scope = name.rfind("::", name.find('<'));
    std::string own = scope == name.npos ? name : name.substr(scope + 2);
    std::replace(own.begin(), own.end(), '/', '|');
    return own;
}

template <class Event>
const std::string& event_name() {
    static const std::string name = std::is_same_v<Event, back::anonymous> ? "" : std::is_same_v<Event, back::_> ? "*" : type_name<Event>();
    return name;
}

/// Entries, exits, exceptions and unexpected events are SML's own, and are left out.
template <class Event>
inline constexpr bool is_reported = std::is_same_v<Event, back::anonymous> || !std::is_base_of_v<back::internal_event, Event>;

template <class State>
struct StateInfo {
    static constexpr bool is_machine = false;
    static std::string name() { return std::is_same_v<State, front::internal> || std::is_same_v<State, back::_> ? "" : type_name<State>(); }
};
template <class Inner, class... Alias>
struct StateInfo<back::sm<back::sm_policy<Inner, Alias...>>> {
    static constexpr bool is_machine = true;
    using Table = Inner;
    static std::string name() {
        std::string name = type_name<Inner>();
        ((name = type_name<typename Alias::type>()), ...);
        return name;
    }
};

/// A guard, or `&&`, `||` or `!` of others. SML logs the result of each single guard that it calls.
struct Guard {
    enum class Kind { none, single, all, any, negation };
    Kind kind = Kind::none;
    Key type = nullptr;
    std::string text{};
    std::vector<Guard> parts{};
};

template <class G>
struct GuardInfo {
    using Single = G;
    static Guard describe(int& lambdas) {
        if (std::is_same_v<G, front::always>) return {};
        const std::string name = aux::get_type_name<G>();
        const bool has_name = name.find("lambda(") == name.npos && name.find("(lambda") == name.npos && name.find("<lambda") == name.npos;
        return {Guard::Kind::single, key<G>(), has_name && std::is_class_v<G> ? type_name<G>() : "guard " + std::to_string(++lambdas)};
    }
};
template <class G, class Tag>
struct GuardInfo<aux::zero_wrapper<G, Tag>> : GuardInfo<G> {};

inline Guard combine(Guard::Kind kind, std::vector<Guard> parts) {
    std::string text;
    for (const Guard& part : parts) {
        const bool is_bare = part.kind == Guard::Kind::single || part.kind == Guard::Kind::negation || part.kind == kind;
        text += kind == Guard::Kind::negation ? "!" : text.empty() ? "" : kind == Guard::Kind::all ? " && " : " || ";
        text += is_bare ? part.text : "(" + part.text + ")";
    }
    return {kind, nullptr, text, std::move(parts)};
}
template <class... G>
struct GuardInfo<front::and_<G...>> {
    static Guard describe(int& lambdas) { return combine(Guard::Kind::all, {GuardInfo<G>::describe(lambdas)...}); }
};
template <class... G>
struct GuardInfo<front::or_<G...>> {
    static Guard describe(int& lambdas) { return combine(Guard::Kind::any, {GuardInfo<G>::describe(lambdas)...}); }
};
template <class G>
struct GuardInfo<front::not_<G>> {
    static Guard describe(int& lambdas) { return combine(Guard::Kind::negation, {GuardInfo<G>::describe(lambdas)}); }
};

/// An empty source is any state, an empty target is none, and an empty event is an anonymous transition.
struct Row {
    std::string source, target, event;
    Guard guard;
    bool defers;
};

struct Table {
    Key type;
    std::string name;
    std::vector<Row> rows{};
    /// One for each orthogonal region.
    std::vector<std::string> initial{};
    std::vector<Table> machines{};

    const Table* machine(const std::string& state) const {
        const auto found = std::find_if(machines.begin(), machines.end(), [&](const Table& inner) { return inner.name == state; });
        return found == machines.end() ? nullptr : &*found;
    }

    /// SML's regions have no names.
    std::string region_path(const std::string& path, std::size_t region) const {
        return initial.size() > 1 ? path + "/region " + std::to_string(region + 1) : path;
    }
};

template <class Sm>
Table table_of(Key type, std::string name);

template <class State>
void add_machine(Table& table) {
    if constexpr (StateInfo<State>::is_machine) {
        table.machines.push_back(table_of<State>(key<typename StateInfo<State>::Table>(), StateInfo<State>::name()));
    }
}

template <class Transition>
void add_row(Table& table, int& lambdas) {
    using Event = typename Transition::event;
    const std::string source = StateInfo<typename Transition::src_state>::name();
    if (Transition::initial && std::count(table.initial.begin(), table.initial.end(), source) == 0) table.initial.push_back(source);
    if constexpr (is_reported<Event>) {
        table.rows.push_back({source, StateInfo<typename Transition::dst_state>::name(), event_name<Event>(),
                              GuardInfo<typename Transition::guard>::describe(lambdas),
                              std::is_base_of_v<front::actions::defer, typename Transition::action>});
    }
}

template <class... Transitions, class... States>
void fill(Table& table, aux::type_list<Transitions...>, aux::type_list<States...>) {
    int lambdas = 0;
    (add_row<Transitions>(table, lambdas), ...);
    (add_machine<States>(table), ...);
}

template <class Sm>
Table table_of(Key type, std::string name) {
    Table table{type, std::move(name)};
    fill(table, typename Sm::transitions{}, typename Sm::states{});
    return table;
}

/// A row in a region, with whole paths. They begin with a slash, and the root's is the slash alone.
struct PlacedRule {
    std::string source, target;
    const Row* row;

    PlacedRule(const Row& of, const std::string& region)
        : source(region + "/" + of.source), target(of.target.empty() ? "" : region + "/" + of.target), row(&of) {}

    operator Rule() const { return {source, target, row->guard.text, row->event}; }
};

struct Declaration {
    std::vector<std::string> states, parallel, initial;
    std::vector<PlacedRule> rules;

    void add(const Table& table, const std::string& path) {
        if (table.initial.size() > 1) parallel.push_back(path);
        for (std::size_t region = 0; region < table.initial.size(); ++region) {
            const std::string prefix = table.region_path(path, region);
            initial.push_back(prefix + "/" + table.initial[region]);
            for (const Row& row : table.rows) {
                if (row.source.empty()) rules.emplace_back(row, prefix);
            }
            for (const std::string& state : states_of(table, region)) {
                states.push_back(prefix + "/" + state);
                if (const Table* inner = table.machine(state)) add(*inner, prefix + "/" + state);
                for (const Row& row : table.rows) {
                    if (row.source == state) rules.emplace_back(row, prefix);
                }
            }
        }
    }

    /// Those that its initial state leads to. With one region, also those that nothing leads to.
    static std::vector<std::string> states_of(const Table& table, std::size_t region) {
        std::vector<std::string> found{table.initial[region]};
        const auto note = [&](const std::string& state) {
            if (!state.empty() && std::count(found.begin(), found.end(), state) == 0) found.push_back(state);
        };
        for (std::size_t i = 0; i < found.size(); ++i) {
            for (const Row& row : table.rows) {
                if (table.initial.size() == 1) note(row.source);
                if (row.source.empty() || row.source == found[i]) note(row.target);
            }
        }
        return found;
    }
};

inline void declare(Emitter& scope, Text name, const Table& table) {
    Declaration chart;
    chart.add(table, "");
    scope.chart(name, chart.states, chart.rules, chart.parallel, chart.initial);
}

/// A running machine or sub-machine, and the state of each of its regions.
struct ActiveTable {
    const Table* table;
    std::string path;
    std::vector<std::string> states{};
};

/// Each machine comes before those inside it.
using Configuration = std::vector<ActiveTable>;

/// `Which` names the table to SML: the root's own type, or a sub-machine's state.
template <class Which, class Sm>
void add_active(const Sm& sm, const Table& table, const std::string& path, Configuration& out) {
    const std::size_t index = out.size();
    out.push_back({&table, path});
    sm.template visit_current_states<aux::identity<Which>>([&](auto current) {
        using State = typename decltype(current)::type;
        const std::string name = StateInfo<State>::name();
        const std::string region = table.region_path(path, out[index].states.size());
        out[index].states.push_back(name);
        if constexpr (StateInfo<State>::is_machine) add_active<State>(sm, *table.machine(name), region + "/" + name, out);
    });
}

}  // namespace statescope::sml_detail

#endif  // STATESCOPE_SML_TABLE_HPP
