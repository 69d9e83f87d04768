use std::path::Path;
use std::process::Command;

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// The program, run in `home` and with that as its only home folder.
pub fn prlake(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_prlake-under-test"));
    command.env_clear().env("HOME", home).env("PATH", std::env::var_os("PATH").unwrap()).current_dir(home);
    command
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let done = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: done.status.code().unwrap(), out: text(&done.stdout), err: text(&done.stderr) }
    }

    /// The output of a run that must succeed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}", self.err);
        self.out
    }

    /// The message of a run that must end in an error of one line.
    #[track_caller]
    pub fn error(self) -> String {
        assert_eq!((self.code, self.out.as_str(), self.err.lines().count()), (2, "", 1), "{}", self.err);
        self.err.trim_end().strip_prefix("error: ").unwrap().to_owned()
    }
}
