// Makes the calls that standard input names, and answers each with a line. Probe.cs is its twin.
#include <clocale>
#include <iostream>
#include <limits>
#include <vector>

#include "statescope.hpp"

static void odd_values(statescope::Emitter& scope) {
    auto odd = scope.machine("a \"b\"\\\n\x01 英雄😀");
    odd.active({"根/左\t手", "根/\"右\""});
    odd.set("nan", std::numeric_limits<double>::quiet_NaN());
    odd.set("low", -std::numeric_limits<float>::infinity());
    odd.set("tenth", 0.1f);
    odd.set("sum", 0.1 + 0.2);
    odd.set("huge", -1e300);
    odd.set("least", std::numeric_limits<std::int64_t>::min());
    odd.set("odd", std::uint64_t{16777217});
    odd.set("most", std::numeric_limits<std::uint64_t>::max());
    enum class Flags : std::uint64_t { top = std::uint64_t{1} << 63 };
    odd.set("flag", Flags::top);
    odd.set("byte", std::uint8_t{200});
    odd.set("short", std::int16_t{-3});
    odd.set("uint", 4000000001u);
    odd.set("yes", true);
    odd.set("null", static_cast<const char*>(nullptr));
    odd.event("走", {"左\t手", "根"}, statescope::Outcome::pending);
    odd.expect("根", 2);
    scope.note("\r\n");
}

static void world(statescope::Emitter& scope, statescope::Machine& hero) {
    using statescope::Shape;
    struct Flat { int x, y; };
    struct Solid { double x, y, z; };
    scope.outline(std::vector<std::vector<Flat>>{{{9, 9}, {8, 8}}});
    scope.outline({{{0, 0}, {10, 0}, {10, 5.5}}, {{2, 2}, {3, 3}}}, statescope::Up::negative_y);
    hero.position({1.5, -2});
    hero.position({1.5f, -2.0f});
    hero.facing(Flat{0, 1});
    hero.draw(Shape::circle(4).text("hearing"));
    hero.draw(Shape::label("here").at(Solid{1, 2, 3}));
    hero.begin_event("Noise", "boss");
    hero.refused({"Idle", "Run", "Sees"}, {{"distance", 7, "<", 6}}, {Shape::cone(6, 45).towards({1, 0}), Shape::line_to({8, 2})});
    hero.end_event(statescope::Outcome::ignored);
    hero.event("Echo", {"Idle"});
}

static void crowd(statescope::Emitter& scope) {
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; ++i) {
        threads.emplace_back([&] {
            auto goblin = scope.machine("goblin");
            for (int step = 0; step < 500; ++step) {
                goblin.begin_event("Step");
                goblin.field("step", step);
                goblin.active(std::vector<std::string>{step % 2 ? "Left" : "Right"});
                goblin.end_event(statescope::Outcome::consumed);
            }
        });
    }
    for (auto& thread : threads) thread.join();
}

int main(int, char** argv) {
    std::setlocale(LC_ALL, "");
    statescope::Options options;
    options.buffer_bytes = std::stoul(argv[2]);
    options.token = argv[3];
    const int port = std::atoi(argv[1]);
    auto scope = port ? statescope::Emitter::connect("localhost", static_cast<std::uint16_t>(port), options)
                      : statescope::Emitter::to_file(argv[1], options);
    scope.chart("hero", {"Idle", "Run", "Never"});
    auto hero = scope.machine("hero", "hero");
    statescope::Machine twin;

    for (std::string call, with; std::cin >> call >> with;) {
        if (call == "frame") scope.frame(std::stoi(with), std::stoi(with) / 8.0);
        if (call == "active") hero.active(with);
        if (call == "hp") hero.set("hp", std::stoi(with));
        if (call == "twin") twin = with == "gone" ? statescope::Machine() : scope.machine("hero", "hero");
        if (call == "twin") twin.active(with);
        if (call == "close") scope.close();
        if (call == "odd") odd_values(scope);
        if (call == "world") world(scope, hero);
        if (call == "take") hero.won({with, with});
        if (call == "wait") hero.waits({"Idle", with, "", "", 0.5}, "its exit time");
        if (call == "crowd") crowd(scope);
        for (int i = 0; call == "flood" && i < std::stoi(with); ++i) hero.set("noise", std::string(1000, i % 2 ? 'a' : 'b'));
        std::cout << scope.dropped() << ' ' << scope.problem() << std::endl;
    }
}
