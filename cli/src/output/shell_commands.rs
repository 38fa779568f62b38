//! Commands that an operator can paste into a shell.

use redisson_queue::inspect::Finding;

/// Puts the queue's name in place of the word QUEUE in the commands of a cure.
pub fn name_the_queue(finding: &mut Finding) {
    let Some(name) = finding.queue.as_deref().and_then(shell_word) else { return };
    let fill = |part: &str| match part.starts_with("redisson-queue ") {
        true => part.replacen("QUEUE", &name, 1),
        false => part.to_owned(),
    };
    finding.cure = finding.cure.split('`').map(fill).collect::<Vec<_>>().join("`");
}

/// Quotes `text` as one word of a shell command. `None` if it could not be shown between backticks
/// and pasted unchanged.
pub fn shell_word(text: &str) -> Option<String> {
    let survives = !text.starts_with('-')
        && !text.contains('`')
        && crate::output::terminal::escape_for_terminal(text, &[]) == text;
    Some(shlex::try_quote(text).ok().filter(|_| survives)?.into_owned())
}
