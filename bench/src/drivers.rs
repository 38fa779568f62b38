//! The Rust contestants, behind one interface.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use futures::FutureExt;
use futures::future::BoxFuture;
use redis::AsyncCommands;
use redisson_queue::DelayedQueue;
use redisson_queue::codec::{Codec, Kryo5};

/// Of each side's worker.
pub const CONCURRENCY: usize = 64;

pub trait Driver: Send + Sync {
    /// `due` is in epoch milliseconds.
    fn offer(&self, value: String, due: u64) -> BoxFuture<'_, Result<()>>;
    /// Waits for at least one value.
    fn take(&self, most: usize) -> BoxFuture<'_, Result<Vec<String>>>;

    fn close(&self) -> BoxFuture<'_, ()> {
        async {}.boxed()
    }
}

pub type Shared = Arc<dyn Driver>;

impl Driver for DelayedQueue<String> {
    fn offer(&self, value: String, due: u64) -> BoxFuture<'_, Result<()>> {
        async move {
            Ok(self.offer_at(&value, UNIX_EPOCH + Duration::from_millis(due)).await.map(drop)?)
        }
        .boxed()
    }

    fn take(&self, most: usize) -> BoxFuture<'_, Result<Vec<String>>> {
        async move {
            Ok(match most {
                1 => vec![self.ready().take().await?],
                _ => self.ready().poll_many(most, Duration::MAX).await?,
            })
        }
        .boxed()
    }
}

/// One plain command a call: the limit for any queue.
pub struct Bare {
    pub redis: redis::aio::MultiplexedConnection,
    pub name: String,
}

impl Driver for Bare {
    fn offer(&self, value: String, due: u64) -> BoxFuture<'_, Result<()>> {
        async move { Ok(self.redis.clone().zadd(format!("bare:{}", self.name), value, due).await?) }
            .boxed()
    }

    fn take(&self, most: usize) -> BoxFuture<'_, Result<Vec<String>>> {
        async move {
            let values: Vec<Vec<u8>> =
                self.redis.clone().lpop(&self.name, std::num::NonZero::new(most)).await?;
            Ok(values
                .iter()
                .map(|bytes| Kryo5::default().decode(bytes))
                .collect::<Result<_, _>>()?)
        }
        .boxed()
    }
}

#[cfg(feature = "bullmq")]
pub mod bull {
    use bullmq::options::RedisConnectionOptions;
    use bullmq::types::RemoveOnFinish;
    use bullmq::worker::{CancellationToken, ProcessorFn};
    use bullmq::{Job, Queue, QueueOptions, Worker, WorkerOptions};
    use tokio::sync::{Mutex, OnceCell, mpsc};

    use super::*;

    /// BullMQ has no `take`, so a worker with an empty handler stands in for it.
    pub struct Bull {
        url: String,
        queue: Queue,
        worker: OnceCell<(Worker, Mutex<mpsc::UnboundedReceiver<String>>)>,
    }

    fn connection(url: &str) -> RedisConnectionOptions {
        RedisConnectionOptions { url: url.into(), ..Default::default() }
    }

    impl Bull {
        pub async fn open(url: &str, name: &str) -> Result<Self> {
            let queue =
                Queue::with_options(name, QueueOptions::new().connection(connection(url))).await?;
            Ok(Self { url: url.into(), queue, worker: OnceCell::new() })
        }

        async fn start(&self) -> Result<(Worker, Mutex<mpsc::UnboundedReceiver<String>>)> {
            let (handled, values) = mpsc::unbounded_channel();
            let handler: ProcessorFn = Arc::new(move |job: Job, _: CancellationToken| {
                let _ = handled.send(job.data().as_str().unwrap_or_default().to_owned());
                Box::pin(async { Ok(serde_json::Value::Null) })
            });
            let options = WorkerOptions {
                connection: connection(&self.url),
                concurrency: CONCURRENCY,
                remove_on_complete: Some(RemoveOnFinish::Bool(true)),
                ..Default::default()
            };
            Ok((
                Worker::with_options(self.queue.name(), handler, options).await?,
                Mutex::new(values),
            ))
        }
    }

    impl Driver for Bull {
        fn offer(&self, value: String, due: u64) -> BoxFuture<'_, Result<()>> {
            let delay = Duration::from_millis(due.saturating_sub(crate::value::now_millis()));
            async move { Ok(self.queue.add("job", value).delay(delay).await.map(drop)?) }.boxed()
        }

        fn take(&self, most: usize) -> BoxFuture<'_, Result<Vec<String>>> {
            async move {
                let (_, values) = self.worker.get_or_try_init(|| self.start()).await?;
                let mut taken = Vec::new();
                values.lock().await.recv_many(&mut taken, most).await;
                Ok(taken)
            }
            .boxed()
        }

        fn close(&self) -> BoxFuture<'_, ()> {
            async {
                if let Some((worker, _)) = self.worker.get() {
                    let _ = worker.close(1000).await;
                }
            }
            .boxed()
        }
    }
}
