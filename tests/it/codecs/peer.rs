//! Talks to `compat.codec.Vectors`, of which all tests share one for each Redisson.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::Mutex;

use test_support::java::{self, VERSIONS};

/// Two versions that only one test file each needs, for a form that only a few releases write.
pub const WITH_LZ4_FRAMES: &str = "3.24.3";
pub const WITH_TYPED_UUID_PAIRS: &str = "4.2.0";

/// It ends when its stdin closes.
pub struct Java(Child);

impl Java {
    pub fn start(version: &str) -> Self {
        let mut command = java::command(version, "compat.codec.Vectors");
        Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    /// With the parts of the JDK opened that FST reaches into.
    pub fn start_for_fst() -> Self {
        let packages = ["lang", "util", "util.concurrent", "math", "net", "text", "io", "time"];
        let opens = packages.map(|it| format!("--add-opens=java.base/java.{it}=ALL-UNNAMED"));
        let options = opens.join(" ") + " --add-opens=java.sql/java.sql=ALL-UNNAMED";
        let mut command = java::command(VERSIONS[0], "compat.codec.Vectors");
        command.env("JDK_JAVA_OPTIONS", options).stderr(Stdio::null());
        Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    pub fn ask(&mut self, request: &str) -> String {
        let answer = self.try_ask(request);
        assert!(!answer.starts_with("error"), "{request:.300}: {answer}");
        answer
    }

    /// An exception is an answer that starts with `error`.
    pub fn try_ask(&mut self, request: &str) -> String {
        writeln!(self.0.stdin.as_mut().unwrap(), "{request}").unwrap();
        let mut answer = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
        assert!(!answer.is_empty(), "the JVM exited at {request:.300}");
        answer.trim_end().to_owned()
    }
}

impl Drop for Java {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

pub fn with_shared<R>(version: &str, talk: impl FnOnce(&mut Java) -> R) -> R {
    static SHARED: [Mutex<Option<Java>>; VERSIONS.len() + 2] =
        [const { Mutex::new(None) }; VERSIONS.len() + 2];
    let mut versions = VERSIONS.iter().chain(&[WITH_LZ4_FRAMES, WITH_TYPED_UUID_PAIRS]);
    let shared = &SHARED[versions.position(|known| *known == version).unwrap()];
    let mut java = shared.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    talk(java.get_or_insert_with(|| Java::start(version)))
}

fn ask(version: &str, request: &str) -> Vec<Vec<u8>> {
    let answer = with_shared(version, |java| java.ask(request));
    answer.split(' ').map(|payload| hex::decode(payload).unwrap()).collect()
}

/// `CODEC_SEED` gives other objects.
pub fn random(version: &str, codec: &str, profile: &str, count: usize) -> Vec<Vec<u8>> {
    let seed = std::env::var("CODEC_SEED").unwrap_or_else(|_| version.replace('.', ""));
    let payloads = ask(version, &format!("random {codec} {profile} {seed} {count}"));
    assert_eq!(payloads.len(), count);
    payloads
}

pub fn sample(version: &str, codec: &str, name: &str) -> Vec<u8> {
    ask(version, &format!("sample {codec} {name}")).remove(0)
}

/// Java decodes the payload and encodes what it got.
pub fn recode(version: &str, codec: &str, payload: &[u8]) -> Vec<u8> {
    ask(version, &format!("recode {codec} {}", hex::encode(payload))).remove(0)
}

#[track_caller]
pub fn assert_same(ours: &[u8], javas: &[u8], context: &str) {
    let at = ours.iter().zip(javas).take_while(|(a, b)| a == b).count();
    let near = |bytes: &[u8]| {
        bytes[at.saturating_sub(70)..bytes.len().min(at + 50)].escape_ascii().to_string()
    };
    assert!(
        ours == javas,
        "{context}: differs at byte {at}\nours: {}\nJava: {}",
        near(ours),
        near(javas)
    );
}
