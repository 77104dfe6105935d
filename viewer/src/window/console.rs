//! Windows before 11 24H2 ignores the manifest's console policy, and opens a console for a double click.

#![expect(unsafe_code, reason = "the standard library cannot leave a console")]

use std::io::{IsTerminal, stderr, stdout};

use windows_sys::Win32::System::Console::{
    FreeConsole, GetConsoleProcessList, STD_ERROR_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};

/// Closes the console, unless a shell or another program shares it.
pub fn close_if_own() {
    let mut processes = [0; 2];
    // SAFETY: the length is that of the buffer.
    if unsafe { GetConsoleProcessList(processes.as_mut_ptr(), processes.len() as u32) } != 1 {
        return;
    }
    // A closed handle's number may be given to a file, which would then get the log.
    for (stream, is_console) in
        [(STD_OUTPUT_HANDLE, stdout().is_terminal()), (STD_ERROR_HANDLE, stderr().is_terminal())]
    {
        if is_console {
            // SAFETY: the standard library asks for the handle at each write, and drops output if it is null.
            unsafe { SetStdHandle(stream, std::ptr::null_mut()) };
        }
    }
    // SAFETY: no handle of the console is written to any more.
    unsafe { FreeConsole() };
}
