//! Programs in C++, C#, GDScript, JavaScript and Rust against the real commands.
//!
//! They need `c++` (or `CXX`), Mono, Node and Godot 3, so they run only with `--ignored`.

mod examples;
mod godot;
mod listener;
mod probe;
mod statig;
mod tools;
mod transport;
mod unity;
#[path = "../../../core/tests/support/wait.rs"]
mod wait;
mod world;
mod xstate;

/// Both emitters must do the same, so every build of them runs every scenario.
macro_rules! scenarios {
    ($($module:ident: $build:ident),*) => {$(
        mod $module {
            scenarios!(@tests $build:
                examples::example_reaches_a_listener,
                examples::example_writes_a_file,
                transport::late_listener_gets_the_start,
                transport::restarted_listener_gets_every_machine,
                transport::overflow_is_a_gap_and_the_machines_are_restated,
                transport::stalled_listener_holds_nothing_up,
                transport::absent_listener_holds_nothing_up,
                transport::token_opens_the_listener,
                transport::unwritable_file_is_reported,
                transport::odd_names_and_numbers_stay_json,
                transport::machine_after_close_is_reported,
                transport::threads_lose_nothing,
                transport::namesakes_stay_apart,
                transport::self_transition_is_a_transition,
                transport::timer_that_waits_is_written,
                world::places_shapes_and_senders_are_recorded,
                world::places_and_the_outline_are_restated_after_a_gap
            );
        }
    )*};
    (@tests $build:ident: $($file:ident::$scenario:ident),*) => {$(
        #[test]
        #[ignore = "needs another language's tools"]
        fn $scenario() {
            crate::$file::$scenario(crate::tools::Build::$build);
        }
    )*};
}

scenarios!(cpp: Cpp, thread_sanitizer: ThreadSanitizer, address_sanitizer: AddressSanitizer, csharp: CSharp);
