//! Mistakes get an error that names them, and nothing is written or lost.

use std::time::Duration;

use redisson_queue::codec::{BytesCodec, Codec, CodecError};
use redisson_queue::{Error, IfPending, MAX_VALUE_BYTES};
use test_support::*;

#[track_caller]
fn assert_invalid<T>(outcome: Result<T, Error>, cause: &str) {
    assert_rejected(outcome, ErrorKind::InvalidInput, cause);
}

#[tokio::test]
async fn an_unreachable_server_is_named_without_retries() {
    let mut server = RedisServer::start().unwrap();
    server.kill();
    let outcome = soon(Client::builder().url(server.url()).retry_timeout(HOUR).connect()).await;
    assert_rejected(outcome, ErrorKind::Unavailable, &format!("127.0.0.1:{}", server.port()));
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
        assert!(!format!("{error} {error:?} {builder:?}").contains("secret"));
        assert_rejected::<()>(Err(error), ErrorKind::Denied, "password");
    }
    assert_rejected(Client::connect(locked.url()).await, ErrorKind::Denied, "password");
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
        assert_rejected(delayed.offer(&s("a"), NOW).await, ErrorKind::WrongType, key);
        let keyed = delayed.offer_keyed("k", &s("a"), NOW, IfPending::Keep).await;
        assert_rejected(keyed, ErrorKind::WrongType, key);
        assert_eq!(site.get::<Vec<String>>("KEYS *"), [key]);
    }

    site.exec("FLUSHALL");
    let ticket = delayed.offer(&s("a"), NOW).await.unwrap();
    site.exec("SET q mine");
    assert_rejected(delayed.transfer_due().await, ErrorKind::WrongType, "\"q\" holds a string");
    assert_rejected(delayed.deliver_now(&ticket).await, ErrorKind::WrongType, "\"q\"");
    assert_rejected(soon(site.queue.take()).await, ErrorKind::WrongType, "\"q\"");
    assert_rejected(site.queue.clear().await, ErrorKind::WrongType, "\"q\"");
    let worker = site.queue.worker().run(async |_| Ok(()));
    assert_rejected(soon(worker).await, ErrorKind::WrongType, "\"q\"");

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
    assert_invalid(delayed.offer(&s("a"), Duration::MAX).await, "too far");
    assert_invalid(delayed.offer_many([(s("a"), NOW), (s("b"), Duration::MAX)]).await, "too far");
    assert_invalid(delayed.offer_keyed("", &s("a"), NOW, IfPending::Keep).await, "key is empty");
    assert_invalid(site.client.blocking_queue("", StringCodec), "empty");
    assert_invalid(site.client.blocking_queue(&"n".repeat(5000), StringCodec), "4096");
    assert_invalid(site.client.sharded_queue("q", 0, StringCodec), "shards");
    assert_invalid(site.client.sharded_queue("q", usize::MAX, StringCodec), "1024");
    assert_invalid(site.queue.worker().concurrency(0).run(async |_| Ok(())).await, "concurrency");
    assert_invalid(site.queue.receiver().lease(NOW).receive().await, "lease");
    assert_invalid(site.builder().response_timeout(NOW).connect().await, "zero");
    assert_invalid(site.builder().retry_timeout(Duration::MAX).connect().await, "24 hours");
    assert_invalid(site.builder().database(99).connect().await, "database");
    let huge = [s("fine"), "x".repeat(MAX_VALUE_BYTES + 1)];
    assert_invalid(site.queue.put_many(&huge).await, "64 MiB");
    assert_invalid(delayed.offer(&huge[1], NOW).await, "64 MiB");
    assert_eq!(site.get::<usize>("DBSIZE"), 0);
}

#[tokio::test]
async fn a_value_at_the_size_limit_arrives_whole() {
    let site = Site::with("", |builder| builder.response_timeout(PATIENCE)).await;
    let queue = site.open("q", BytesCodec);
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
    let queue = site.open("q", Panicky);
    site.exec("RPUSH q a bad bad b");
    assert_eq!(queue.poll_many(9, NOW).await.unwrap(), ["a"]);
    assert_eq!(queue.poll().await.unwrap_err().bytes(), Some(&b"bad"[..]));
    until(async || queue.len().await.unwrap() == 2).await;
    assert_eq!(queue.receiver().receive_many(1, NOW).await.unwrap()[0].value(), "b");
}
