// A hand-written hierarchical machine whose events bubble from the leaf, shown in Statescope.
// The lines that use `scope` and `trace` are all that was added for that.
//
//     c++ -std=c++17 -pthread hero.cpp -o hero
//     ./hero [PORT | FILE.jsonl]
#include <cctype>
#include <cstdlib>
#include <string>

#include "statescope.hpp"

struct State {
    const char* name;
    const State* parent;

    std::string path() const { return parent ? parent->path() + "/" + name : name; }
};

const State alive{"Alive", nullptr}, dead{"Dead", nullptr};
const State move{"Move", &alive}, idle{"Idle", &move}, run{"Run", &move};
const State action{"Action", &alive}, attack{"Attack", &action}, roll{"Roll", &action};

const statescope::Rule can_roll{"Alive/Move", "Alive/Action/Roll", "CanRoll", "Dodge"};
const statescope::Rule dies{"Alive", "Dead", "IsDead"};
const statescope::Rule recovers{"Alive/Action", "Alive/Move/Idle", "Finished"};

class Hero {
public:
    explicit Hero(statescope::Emitter& scope) : trace(scope.machine("hero", "hero")) { go(idle); }

    void dispatch(const std::string& event, int amount = 0) {
        trace.begin_event(event);
        if (amount != 0) trace.field("amount", amount);
        for (const State* state = leaf; state; state = state->parent) {
            trace.visit(state->name);
            if (handle(*state, event, amount)) return trace.end_event(statescope::Outcome::consumed);
        }
        trace.end_event(statescope::Outcome::ignored);
    }

    void update() {
        ++frames_in_state;
        stamina += stamina < 20 ? 0.125f : 0.0f;
        trace.set("hp", hp);
        trace.set("stamina", stamina);

        const bool finished = leaf->parent == &action && frames_in_state >= 20;
        if (leaf != &dead && hp <= 0) {
            trace.won(dies, {{"hp", hp, "<=", 0}});
            if (finished) trace.lost(recovers, "a parent outranks its child");
            go(dead);
        } else if (finished) {
            trace.won(recovers);
            go(idle);
        }
    }

private:
    statescope::Machine trace;
    const State* leaf = nullptr;
    int frames_in_state = 0, hp = 30;
    float stamina = 12;

    bool go(const State& target) {
        leaf = &target;
        frames_in_state = 0;
        trace.active(target.path());
        return true;
    }

    bool handle(const State& state, const std::string& event, int amount) {
        if (&state == &idle && event == "Go") return go(run);
        if (&state == &move && event == "Strike") return go(attack);
        if (&state == &move && event == "Dodge") return try_roll();
        if (&state == &alive && event == "Damage") {
            hp -= amount;
            return true;
        }
        return false;
    }

    bool try_roll() {
        const statescope::Reading enough{"stamina", stamina, ">=", 10};
        if (stamina < 10) {
            trace.refused(can_roll, {enough});
            return false;
        }
        trace.won(can_roll, {enough});
        stamina -= 10;
        return go(roll);
    }
};

int main(int argc, char** argv) {
    const std::string to = argc > 1 ? argv[1] : "8080";
    auto scope = std::isdigit(static_cast<unsigned char>(to[0]))
                     ? statescope::Emitter::connect("127.0.0.1", static_cast<std::uint16_t>(std::atoi(to.c_str())))
                     : statescope::Emitter::to_file(to);
    scope.chart("hero", {idle.path(), run.path(), attack.path(), roll.path(), dead.path()}, {can_roll, dies, recovers});

    Hero hero(scope);
    for (int frame = 1; frame <= 120; ++frame) {
        scope.frame(frame, frame / 60.0);
        if (frame == 10) hero.dispatch("Go");
        if (frame == 20 || frame == 45) hero.dispatch("Dodge");  // too tired the second time
        if (frame == 60) hero.dispatch("Strike");
        if (frame == 70 || frame == 79) hero.dispatch("Damage", 15);  // dies as the attack ends
        hero.update();
    }
}
