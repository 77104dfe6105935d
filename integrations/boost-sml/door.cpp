// A Boost.SML machine with a wrong guard, shown in Statescope. It writes door.jsonl.
//
//     statescope why door.jsonl --frame 30 --state Open
#include "statescope_sml.hpp"

namespace sml = boost::sml;

struct Lock {
    int keys = 1;
    bool is_jammed = false;
};

struct Knock {};
struct Turn {};
struct Push {};
struct Listen {};

struct HasKey {
    bool operator()(const Lock& lock) const { return lock.keys > 0; }
};
struct IsJammed {
    bool operator()(const Lock& lock) const { return lock.is_jammed; }
};

struct Shut {
    auto operator()() const {
        using namespace sml;
        return make_transition_table(
            *"Quiet"_s + event<Knock> = "Echoing"_s,
            "Echoing"_s + event<Listen> = "Quiet"_s);
    }
};

struct Door {
    auto operator()() const {
        using namespace sml;
        return make_transition_table(
            // The bug: this should be !IsJammed{}.
            *state<Shut> + event<Turn>[HasKey{} && IsJammed{}] = "Open"_s,
            "Open"_s + event<Push> = state<Shut>);
    }
};

int main() {
    auto scope = statescope::Emitter::to_file("door.jsonl");
    Lock lock;
    statescope::TracedSm<Door> door{scope, "door", lock};

    for (int frame = 1; frame <= 30; ++frame) {
        scope.frame(frame, frame / 60.0);
        if (frame == 10) door.process_event(Knock{});
        if (frame == 20) door.process_event(Turn{});
    }
}
