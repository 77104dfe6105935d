/// Importers free on one thread what they allocated on another, which the systems' allocators do slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    statescope::cli::main()
}
