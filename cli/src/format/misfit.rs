//! Keeps the defaults from writing values that the queue's consumers cannot use.

use anyhow::{Result, bail};
use redisson_queue::Client;
use redisson_queue::codec::BytesCodec;

use super::FormatArgs;

const SAMPLE: usize = 10;

impl FormatArgs {
    /// Fails if the live values are plainly of another codec or class than the default one.
    pub async fn refuse_misfit(&self, client: &Client, queue: &str) -> Result<()> {
        if self.codec.is_some() {
            return Ok(());
        }
        let mut live = client.inspector().check(queue, BytesCodec, SAMPLE).await?;
        live.codecs.remove("unknown");
        if let Some((name, _)) = live.codecs.iter().max_by_key(|(_, count)| **count)
            && !live.codecs.contains_key("kryo5")
        {
            bail!(
                "the values on {queue:?} look like the codec {name}, and the default is kryo5: \
                 pass --codec {name}, or --codec kryo5 to insist"
            );
        }
        // Bare text would be a String, and a small number in JSON an Integer.
        let misfits = |class: &str| {
            if self.json { class == "java.lang.Long" } else { class != "java.lang.String" }
        };
        if let Some((class, _)) = live.classes.iter().find(|(_, count)| **count == live.sampled)
            && self.class.is_none()
            && self.schema.is_none()
            && misfits(class)
        {
            let option = if class.starts_with("java.") {
                format!("--class {class}")
            } else {
                "--schema".into()
            };
            bail!(
                "the values on {queue:?} are of {class}: pass {option}, or --codec kryo5 to insist"
            );
        }
        Ok(())
    }
}
