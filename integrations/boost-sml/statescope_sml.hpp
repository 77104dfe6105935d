// Shows a Boost.SML 1.1.13 machine in Statescope. C++17; it needs statescope.hpp. MIT OR Apache-2.0.
//
//     statescope::TracedSm<Door> door{scope, "door", lock};   // in place of sml::sm<Door> door{lock};
#ifndef STATESCOPE_SML_HPP
#define STATESCOPE_SML_HPP

#include "statescope_sml_logger.hpp"

namespace statescope {

/// An `sml::sm` that reports its states, rules, events and guards. It takes any policy but a logger.
template <class Table, class... Policies>
class TracedSm : private sml_detail::Logger, public boost::sml::sm<Table, boost::sml::logger<sml_detail::Logger>, Policies...> {
    using Logger = sml_detail::Logger;
    using Sm = boost::sml::sm<Table, boost::sml::logger<Logger>, Policies...>;

public:
    /// Machines of one table share a chart.
    template <class... Dependencies>
    TracedSm(Emitter& scope, Text name, Dependencies&&... dependencies)
        : Sm(static_cast<Logger&>(*this), std::forward<Dependencies>(dependencies)...), is_off_(scope.is_off()) {
        if (is_off_) return;
        static const sml_detail::Table table = sml_detail::table_of<Sm>(sml_detail::key<Table>(), "");
        const std::string chart = sml_detail::type_name<Table>();
        sml_detail::declare(scope, chart, table);
        Logger::attach(scope.machine(name, chart), [this](sml_detail::Configuration& out) {
            sml_detail::add_active<Table, Sm>(static_cast<const Sm&>(*this), table, "", out);
        });
    }
    TracedSm(const TracedSm&) = delete;
    TracedSm& operator=(const TracedSm&) = delete;

    /// `sender` is the name of the machine that sent it.
    template <class Event>
    bool process_event(const Event& event, Text sender = {}) {
        if (is_off_) return Sm::process_event(event);
        const std::lock_guard<std::recursive_mutex> lock(mutex_);
        Logger::Call call(*this, sml_detail::event_name<Event>(), sender);
        return call.is_handled = Sm::process_event(event);
    }

    /// Takes variables, a position and shapes.
    using Logger::trace;

private:
    const bool is_off_;
    /// SML's `thread_safe` policy does not cover what is written after its call. An action may call again.
    std::recursive_mutex mutex_;
};

}  // namespace statescope

#endif  // STATESCOPE_SML_HPP
