//! Talks to `compat.codec.Vectors`, of which all tests share one for each Redisson.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use test_support::java::{self, JavaProcess, VERSIONS};

const VECTORS: &str = "compat.codec.Vectors";

/// Two versions that only one test file each needs, for a form that only a few releases write.
pub const WITH_LZ4_FRAMES: &str = "3.24.3";
pub const WITH_TYPED_UUID_PAIRS: &str = "4.2.0";

/// A process of the test's own.
pub fn start(version: &str) -> JavaProcess {
    JavaProcess::start(&mut java::command(version, VECTORS))
}

/// With the parts of the JDK opened that FST reaches into.
pub fn start_for_fst() -> JavaProcess {
    let packages = ["lang", "util", "util.concurrent", "math", "net", "text", "io", "time"];
    let opens = packages.map(|it| format!("--add-opens=java.base/java.{it}=ALL-UNNAMED"));
    let options = opens.join(" ") + " --add-opens=java.sql/java.sql=ALL-UNNAMED";
    let mut command = java::command(VERSIONS[0], VECTORS);
    JavaProcess::start(command.env("JDK_JAVA_OPTIONS", options).stderr(Stdio::null()))
}

/// Talks to the one process that runs `main_class` on this Redisson for all tests. That process ends
/// when the test binary does, since its stdin closes.
pub fn with_shared_program<R>(
    version: &str,
    main_class: &str,
    talk: impl FnOnce(&mut JavaProcess) -> R,
) -> R {
    type Slot = Arc<Mutex<Option<JavaProcess>>>;
    static SHARED: Mutex<BTreeMap<[String; 2], Slot>> = Mutex::new(BTreeMap::new());
    let key = [version, main_class].map(str::to_owned);
    let slot = SHARED.lock().unwrap().entry(key).or_default().clone();
    let mut java = slot.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    talk(java.get_or_insert_with(|| JavaProcess::start(&mut java::command(version, main_class))))
}

pub fn with_shared<R>(version: &str, talk: impl FnOnce(&mut JavaProcess) -> R) -> R {
    with_shared_program(version, VECTORS, talk)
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
