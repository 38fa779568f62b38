//! Mistakes get an error that names them, and nothing is written or lost.

use std::time::Duration;

use redisson_queue::codec::{BytesCodec, Codec, CodecError, StringCodec};
use redisson_queue::testing::RedisServer;
use redisson_queue::{Client, Error, ErrorKind, IfPending, MAX_VALUE_BYTES};
use test_support::*;

#[track_caller]
fn assert_names(error: &Error, kind: ErrorKind, cause: &str) {
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(cause) && !error.may_have_applied(), "{error}");
}

#[tokio::test]
async fn an_unreachable_server_is_named_without_retries() {
    let mut server = RedisServer::start().unwrap();
    server.kill();
    let error =
        soon(Client::builder().url(server.url()).retry_timeout(HOUR).connect()).await.unwrap_err();
    assert_names(&error, ErrorKind::Unavailable, &format!("127.0.0.1:{}", server.port()));
}

#[tokio::test]
async fn a_wrong_password_is_refused_and_never_shown() {
    let locked = RedisServer::start_with("requirepass right-secret").unwrap();
    let echoing = RedisServer::start_with("rename-command AUTH \"\"").unwrap();
    let open = RedisServer::start().unwrap();
    for server in [&locked, &echoing, &open] {
        let builder =
            Client::builder().url(format!("redis://:wrong-secret@127.0.0.1:{}", server.port()));
        let error = builder.clone().connect().await.unwrap_err();
        assert_names(&error, ErrorKind::Denied, "password");
        assert!(!format!("{error} {error:?} {builder:?}").contains("secret"));
    }
    assert_names(&Client::connect(locked.url()).await.unwrap_err(), ErrorKind::Denied, "password");
    let client =
        Client::builder().url(locked.url()).password("right-secret").connect().await.unwrap();
    assert!(!format!("{client:?}").contains("secret"));
}

#[tokio::test]
async fn a_key_of_the_wrong_type_is_named_and_nothing_is_written() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    for key in ["q", ORDER, PENDING] {
        site.exec("FLUSHALL");
        site.run("SET", (key, "mine"));
        assert_names(&delayed.offer(&s("a"), NOW).await.unwrap_err(), ErrorKind::WrongType, key);
        let keyed = delayed.offer_keyed("k", &s("a"), NOW, IfPending::Keep).await;
        assert_names(&keyed.unwrap_err(), ErrorKind::WrongType, key);
        assert_eq!(site.get::<Vec<String>>("KEYS *"), [key]);
    }

    site.exec("FLUSHALL");
    let ticket = delayed.offer(&s("a"), NOW).await.unwrap();
    site.exec("SET q mine");
    assert_names(
        &delayed.transfer_due().await.unwrap_err(),
        ErrorKind::WrongType,
        "\"q\" holds a string",
    );
    assert_names(&delayed.deliver_now(&ticket).await.unwrap_err(), ErrorKind::WrongType, "\"q\"");
    assert_names(&soon(site.queue.take()).await.unwrap_err(), ErrorKind::WrongType, "\"q\"");
    assert_names(&site.queue.clear().await.unwrap_err(), ErrorKind::WrongType, "\"q\"");
    let worker = site.queue.worker().run(async |_| Ok(()));
    assert_names(&soon(worker).await.unwrap_err(), ErrorKind::WrongType, "\"q\"");

    // The transfer task outlasts the error.
    let (_client, queue) = open(site.builder()).await;
    let _delayed = queue.delayed();
    until(async || site.subscribers() == 1).await;
    site.exec("DEL q");
    assert_eq!(soon(queue.take()).await.unwrap(), "a");
}

#[tokio::test]
async fn bad_arguments_are_refused_before_anything_is_written() {
    let site = Site::passive().await;
    let delayed = site.queue.delayed();
    let invalid = |error: Error, cause| assert_names(&error, ErrorKind::InvalidInput, cause);
    invalid(delayed.offer(&s("a"), Duration::MAX).await.unwrap_err(), "too far");
    invalid(
        delayed.offer_many([(s("a"), NOW), (s("b"), Duration::MAX)]).await.unwrap_err(),
        "too far",
    );
    invalid(
        delayed.offer_keyed("", &s("a"), NOW, IfPending::Keep).await.unwrap_err(),
        "key is empty",
    );
    invalid(site.client.blocking_queue("", StringCodec).unwrap_err(), "empty");
    invalid(site.client.blocking_queue(&"n".repeat(5000), StringCodec).unwrap_err(), "4096");
    invalid(site.client.sharded_queue("q", 0, StringCodec).unwrap_err(), "shards");
    invalid(site.client.sharded_queue("q", usize::MAX, StringCodec).unwrap_err(), "1024");
    invalid(
        site.queue.worker().concurrency(0).run(async |_| Ok(())).await.unwrap_err(),
        "concurrency",
    );
    invalid(site.queue.receiver().lease(NOW).receive().await.unwrap_err(), "lease");
    invalid(site.builder().response_timeout(NOW).connect().await.unwrap_err(), "zero");
    invalid(site.builder().retry_timeout(Duration::MAX).connect().await.unwrap_err(), "24 hours");
    invalid(site.builder().database(99).connect().await.unwrap_err(), "database");
    let huge = [s("fine"), "x".repeat(MAX_VALUE_BYTES + 1)];
    invalid(site.queue.put_many(&huge).await.unwrap_err(), "64 MiB");
    invalid(delayed.offer(&huge[1], NOW).await.unwrap_err(), "64 MiB");
    assert_eq!(site.get::<usize>("DBSIZE"), 0);
}

#[tokio::test]
async fn a_value_at_the_size_limit_arrives_whole() {
    let site = Site::with("", |builder| builder.response_timeout(PATIENCE)).await;
    let queue = site.client.blocking_queue("q", BytesCodec).unwrap();
    let value = vec![8; MAX_VALUE_BYTES];
    queue.delayed().offer(&value, NOW).await.unwrap();
    assert!(soon(queue.take()).await.unwrap() == value);
}

struct Panicky;

impl Codec<String> for Panicky {
    fn encode(&self, value: &String) -> Result<Vec<u8>, CodecError> {
        StringCodec.encode(value)
    }

    fn decode(&self, bytes: &[u8]) -> Result<String, CodecError> {
        assert_ne!(bytes, b"bad");
        StringCodec.decode(bytes)
    }
}

#[tokio::test]
async fn a_codec_that_panics_loses_no_value() {
    let site = Site::passive().await;
    let queue = site.client.blocking_queue("q", Panicky).unwrap();
    site.exec("RPUSH q a bad bad b");
    assert_eq!(queue.poll_many(9, NOW).await.unwrap(), ["a"]);
    assert_eq!(queue.poll().await.unwrap_err().bytes(), Some(&b"bad"[..]));
    until(async || queue.len().await.unwrap() == 2).await;
    assert_eq!(queue.receiver().receive_many(1, NOW).await.unwrap()[0].value(), "b");
}
