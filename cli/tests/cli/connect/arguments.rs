//! What `ps` and child processes can see of a password that was given as an argument.

use std::process::Stdio;

use test_support::*;
use tokio::process::Command;

use crate::run::*;

const PASSWORD: &str = "s3cret";

/// A server with the user `app`, and its URL with this login.
async fn guarded_site(login: &str) -> (Site, String) {
    let site = Site::passive().await;
    site.exec(&format!("ACL SETUSER app on >{PASSWORD} >{PASSWORD}?@/ ~* allchannels +@all"));
    let url = site.url().replace("//", &format!("//{login}@"));
    (site, url)
}

/// The arguments of a process and of all below it, a line each.
fn ps(id: u32) -> String {
    process_file(id, "cmdline") + "\n" + &children(id).into_iter().map(ps).collect::<String>()
}

/// Runs `work` on one value, and gives what `ps` shows meanwhile. No child may inherit the password.
async fn shown_of_work(mut command: Command, skipped_parents: usize) -> String {
    let script = "env; echo started; sleep 60";
    command.args(["work", "q", "--codec", "string", "--", "sh", "-c", script]);
    let mut worker = command.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let mut out = lines(&mut worker.stdout);
    while let Some(line) = soon(out.next_line()).await.unwrap().filter(|line| line != "started") {
        assert!(!line.contains(PASSWORD), "{line}");
    }
    let top = (0..skipped_parents).fold(worker.id().unwrap(), |id, _| children(id)[0]);
    let shown = ps(top);
    assert!(shown.contains("--internal-work-guard") && !shown.contains(PASSWORD), "{shown}");
    shown
}

#[tokio::test]
async fn no_process_of_work_shows_or_inherits_the_password() {
    for (login, option) in
        [("app:s3cret", "--url "), ("app:s3cret", "--url="), ("app:s3cret?@/", "--url ")]
    {
        let (site, url) = guarded_site(login).await;
        site.exec("RPUSH q a");
        let shown = shown_of_work(command(&site, &format!("{option}{url}")), 0).await;
        assert!(
            shown.contains(&site.url().replace("//", "//***@")) || login.contains('?'),
            "{shown}"
        );
        assert!(site.calls("auth") > 0);
    }
}

#[tokio::test]
async fn as_process_1_work_hides_the_password_and_its_child_still_logs_in() {
    let Some(unshare) = as_process_1().await else { return };
    let (site, url) = guarded_site("app:s3cret").await;
    site.exec("RPUSH q a");
    let mut words = unshare.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args([env!("CARGO_BIN_EXE_redisson-queue"), "--url", &url]);
    let shown = shown_of_work(command, 1).await;
    assert_eq!(shown.matches("--url").count(), 2, "{shown}");
}

#[tokio::test]
async fn a_password_command_is_not_shown_and_inherits_no_password() {
    let (site, url) = guarded_site("app:old-s3cret").await;
    site.exec("RPUSH q a");
    let mut command = command(&site, &format!("--url {url} --password-command"));
    command.arg("env | grep -q s3cret || echo s3cret");
    shown_of_work(command, 0).await;
}

#[tokio::test]
async fn move_shows_neither_the_sentinels_password_nor_the_targets() {
    let (sentinel, (target, url)) = (Sentinel::start().await, guarded_site("app:s3cret").await);
    let source = format!("--url {}?sentinel_password={PASSWORD}", sentinel.url());
    cli(&target, &format!("{source} offer q a --delay 1h")).await.ok();
    let mover = start(&target, &format!("move q --to {url} --follow {source}"));
    until(async || target.stats().await.pending == 1).await;
    let shown = ps(mover.id().unwrap());
    assert!(shown.contains("--follow") && !shown.contains(PASSWORD), "{shown}");
}
