//! Passwords that are rotated and tokens that expire. Redis's ACL stands in for a cloud's tokens.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use redisson_queue::Credentials;
use test_support::deployments::{joined, sentinel_for};
use test_support::*;

fn with_password(builder: ClientBuilder, password: &Arc<Mutex<Option<String>>>) -> ClientBuilder {
    let password = Arc::clone(password);
    builder.username("app").credentials_provider(move || {
        let answer = password.lock().unwrap().clone().map(Credentials::new);
        async { answer.ok_or("the vault is sealed") }
    })
}

#[tokio::test]
async fn a_rotated_password_is_asked_for_and_a_stale_one_is_outlasted() {
    let site = Site::passive().await;
    site.exec("ACL SETUSER app on >first-secret ~* allchannels +@all");
    let password = Arc::new(Mutex::new(Some(s("first-secret"))));
    let (client, queue) = open(with_password(site.builder(), &password)).await;
    let take = tokio::spawn(async move { queue.take().await });
    until(async || site.count("blocked_clients") == 1).await;

    site.exec("ACL SETUSER app resetpass >second-secret");
    site.exec("CLIENT KILL USER app");
    until(async || !client.health().await.connected).await;
    assert!(!format!("{client:?} {:?}", client.health().await).contains("secret"));
    *password.lock().unwrap() = Some(s("second-secret"));
    site.queue.delayed().offer(&s("a"), NOW).await.unwrap();
    assert_eq!(soon(take).await.unwrap().unwrap(), "a");
}

#[tokio::test]
async fn a_provider_that_fails_is_named_and_its_last_answer_serves_meanwhile() {
    let site = Site::passive().await;
    site.exec("ACL SETUSER app on >secret ~* allchannels +@all");
    let password = Arc::new(Mutex::new(None));
    let error = with_password(site.builder(), &password).connect().await.unwrap_err();
    assert!(error.kind() == ErrorKind::Denied && error.to_string().contains("sealed"), "{error}");

    // Redis has refused the last answer, but may take it again before the provider is back.
    *password.lock().unwrap() = Some(s("secret"));
    let (client, queue) = open(with_password(site.builder(), &password)).await;
    *password.lock().unwrap() = None;
    site.exec("ACL SETUSER app off");
    site.exec("CLIENT KILL USER app");
    until(async || client.health().await.problems.concat().contains("authentication failed")).await;
    site.exec("ACL SETUSER app on");
    queue.put(&s("a")).await.unwrap();
    let health = client.health().await;
    assert!(health.connected && health.problems.concat().contains("sealed"), "{health:?}");
}

#[tokio::test]
async fn a_provider_that_hangs_or_panics_is_an_error() {
    let site = Site::passive().await;
    let builder = site.builder().connect_timeout(ms(200)).retry_timeout(ms(200));
    let hangs = builder.clone().credentials_provider(std::future::pending::<Result<_, String>>);
    assert_fails(within(ms(200), hangs.connect()).await, "no answer within");

    let panics = async || -> Result<Credentials, String> { panic!("a bug in the provider") };
    assert_fails(builder.credentials_provider(panics).connect().await, "panicked");
}

#[tokio::test]
async fn a_sentinel_that_shares_the_masters_password_gets_the_providers() {
    let site = Site::passive().await;
    site.exec("ACL SETUSER app on >secret ~* allchannels +@all");
    let sentinel = sentinel_for(site.server.port(), 1, "requirepass secret");
    let url = format!("redis+sentinel://127.0.0.1:{}/main", sentinel.port());
    let password = Arc::new(Mutex::new(Some(s("secret"))));
    let builder = with_password(Client::builder().url(url), &password);
    builder.clone().connect().await.unwrap();

    // The Sentinel's refusal alone has the provider asked again.
    site.exec("ACL SETUSER app resetpass >second");
    let url = sentinel.url().replace("//", "//:secret@");
    let command = ["SETUSER", "default", "resetpass", ">second"];
    redis::cmd("ACL").arg(&command).exec(&mut connect(&url)).unwrap();
    *password.lock().unwrap() = Some(s("second"));
    builder.connect().await.unwrap();
}

/// Counts its calls. `pause` says by a call's number how long it takes.
fn slow(
    site: &Site,
    pause: fn(usize) -> Duration,
    lifetime: Duration,
) -> (ClientBuilder, Arc<AtomicUsize>) {
    site.exec("ACL SETUSER app on >secret ~* allchannels +@all");
    let asked = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&asked);
    let builder = site.builder().username("app").credentials_provider(move || {
        let pause = pause(count.fetch_add(1, SeqCst));
        async move {
            tokio::time::sleep(pause).await;
            Ok::<_, String>(Credentials::new("secret").expires_at(SystemTime::now() + lifetime))
        }
    });
    (builder, asked)
}

#[tokio::test]
async fn a_provider_may_outlast_the_connect_timeout_and_its_answer_serves_all_sockets() {
    let site = Site::passive().await;
    let (builder, asked) = slow(&site, |_| ms(1500), HOUR);
    let builder = builder.connect_timeout(ms(1000));
    let ((_client, queue), _other) = tokio::join!(open(builder.clone()), open(builder));
    site.exec("CLIENT KILL USER app");
    queue.delayed().offer(&s("a"), ms(10)).await.unwrap();
    assert_eq!(soon(queue.take()).await.unwrap(), "a");
    assert_eq!(asked.load(SeqCst), 1);
}

#[tokio::test]
async fn a_token_that_is_still_valid_serves_while_the_next_is_on_its_way() {
    let site = Site::passive().await;
    let (builder, asked) = slow(&site, |call| if call == 0 { NOW } else { HOUR }, ms(9000));
    let (_client, queue) = open(builder.transfer(false)).await;
    // The call that has the provider asked again needs a new socket, and gets one.
    until(async || queue.len().await.unwrap() == 0 && asked.load(SeqCst) == 2).await;
    let logins = site.calls("auth");
    site.exec("CLIENT KILL USER app");
    queue.put(&s("a")).await.unwrap();
    assert!(site.calls("auth") > logins);
    assert_eq!(asked.load(SeqCst), 2);
}

/// Each token is a user of its own, whose sockets Redis closes when it expires, as Azure does.
#[tokio::test(flavor = "multi_thread")]
async fn sockets_are_replaced_before_their_token_expires_so_that_none_is_ever_cut() {
    const LIFETIME: u64 = 6000;
    let site = Site::passive().await;
    let issue = |number: usize| {
        site.exec(&format!("ACL SETUSER token{number} on >secret ~* allchannels +@all"));
        Credentials::new("secret")
            .username(format!("token{number}"))
            .expires_at(SystemTime::now() + ms(LIFETIME))
    };
    let current = Arc::new(Mutex::new(issue(0)));
    let (latest, asked) = (Arc::clone(&current), Arc::new(AtomicUsize::new(0)));
    let count = Arc::clone(&asked);
    let builder = site.builder().credentials_provider(move || {
        count.fetch_add(1, SeqCst);
        std::future::ready(Ok::<_, String>(latest.lock().unwrap().clone()))
    });
    let (client, queue) = open(builder).await;
    let idle = client.blocking_queue("idle", redisson_queue::codec::StringCodec).unwrap();
    let parked = tokio::spawn(async move { (idle.worker().run(async |_| Ok(()))).await });

    let is_over = AtomicBool::new(false);
    let rotate = async {
        for number in 1..=3 {
            tokio::time::sleep(ms(LIFETIME / 2)).await;
            *current.lock().unwrap() = issue(number);
            if let Some(expired) = number.checked_sub(2) {
                let cut: usize = site.get(&format!("CLIENT KILL USER token{expired}"));
                site.exec(&format!("ACL DELUSER token{expired}"));
                assert_eq!(cut, 0, "a socket outlived token {expired}");
            }
        }
        is_over.store(true, SeqCst);
    };
    let traffic = async {
        let delayed = queue.delayed();
        for value in (0..).map(s).take_while(|_| !is_over.load(SeqCst)) {
            let (taken, offered) = tokio::join!(soon(queue.take()), delayed.offer(&value, ms(20)));
            assert!(offered.is_ok() && taken.unwrap() == value);
        }
    };
    tokio::join!(rotate, traffic);
    assert!(asked.load(SeqCst) < 40, "asked {asked:?} times");
    client.close_timeout(PATIENCE).await.unwrap();
    parked.await.unwrap().unwrap();
}

#[tokio::test]
async fn every_call_without_a_timeout_waits_for_a_password_that_works() {
    let site = Site::passive().await;
    site.exec("ACL SETUSER app on >old ~* allchannels +@all");
    let password = Arc::new(Mutex::new(Some(s("old"))));
    let (client, queue) =
        open(with_password(site.builder().response_timeout(ms(500)), &password)).await;
    let topic = client.sharded_queue("topic", 1, redisson_queue::codec::StringCodec).unwrap();
    site.exec("ACL SETUSER app resetpass >new");
    site.exec("CLIENT KILL USER app");
    let mend = async {
        until(async || site.count("uptime_in_seconds") >= 3).await;
        *password.lock().unwrap() = Some(s("new"));
        site.exec("RPUSH q a");
        site.exec("RPUSH topic-0 b");
    };
    let receiver = queue.receiver();
    let (received, taken, ()) = tokio::join!(soon(receiver.receive()), soon(topic.take()), mend);
    assert_eq!([received.unwrap().value(), &taken.unwrap()], ["a", "b"]);
}

#[tokio::test]
async fn one_sentinel_with_another_password_does_not_have_the_provider_asked_again() {
    let site = Site::passive().await;
    let sentinels = ["secret", "other"]
        .map(|password| sentinel_for(site.server.port(), 2, &format!("requirepass {password}")));
    let (builder, asked) = slow(&site, |_| NOW, HOUR);
    let url = format!("redis+sentinel://app:@{}/main", joined(&sentinels));
    let (_client, queue) = open(builder.url(url)).await;

    let url = sentinels[1].url().replace("//", "//:other@");
    let mut admin = connect(&url);
    let mut sockets = || count_on(&mut admin, "total_connections_received");
    let before = sockets();
    until(async || sockets() > before + 6).await;
    queue.put(&s("a")).await.unwrap();
    assert_eq!(asked.load(SeqCst), 1);
}

#[tokio::test]
async fn a_password_that_works_again_serves_while_the_provider_hangs() {
    let site = Site::passive().await;
    site.exec("ACL SETUSER app on >secret ~* allchannels +@all");
    let [fails, hangs] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    let switches = [Arc::clone(&fails), Arc::clone(&hangs)];
    let builder = site.builder().username("app").credentials_provider(move || {
        let [fails, hangs] = switches.each_ref().map(|switch| switch.load(SeqCst));
        async move {
            tokio::time::sleep(if hangs { HOUR } else { NOW }).await;
            if fails { Err("the vault is sealed") } else { Ok(Credentials::new("secret")) }
        }
    });
    let (client, queue) = open(builder.retry_timeout(HOUR)).await;
    fails.store(true, SeqCst);
    site.exec("ACL SETUSER app off");
    site.exec("CLIENT KILL USER app");
    until(async || client.health().await.problems.concat().contains("authentication failed")).await;
    site.exec("ACL SETUSER app on");
    queue.put(&s("a")).await.unwrap();

    hangs.store(true, SeqCst);
    site.exec("CLIENT KILL USER app");
    assert_eq!(soon(queue.len()).await.unwrap(), 1);
}
