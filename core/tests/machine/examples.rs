//! Each example checks its own outcome.

macro_rules! examples {
    ($($(#[$meta:meta])* $name:ident: $path:literal,)*) => {$(
        $(#[$meta])*
        #[path = $path]
        mod $name;

        $(#[$meta])*
        #[test]
        fn $name() {
            $name::main().unwrap();
        }
    )*};
}

examples! {
    animator: "../../examples/animator.rs",
    bevy: "../../examples/bevy.rs",
    menus: "../../examples/menus.rs",
    mount: "../../examples/mount.rs",
    #[cfg(feature = "serde")]
    save: "../../examples/save.rs",
    table: "../../examples/table.rs",
}
