fn main() -> std::process::ExitCode {
    statescope::cli::main()
}
