//! The ways to start a worker.

use futures::TryFutureExt;

use super::run::handler::{Async, Blocking};
use super::run::runner;
use super::{Failure, Job, Worker};
#[cfg(doc)]
use crate::ErrorKind;
use crate::Result;

impl<T: Send + 'static> Worker<T> {
    /// Runs `handler` on each value, in a Tokio task of its own, until the client is closed.
    ///
    /// Closing the client cancels the running handlers and gives their values back with no attempt
    /// used, and this call then returns `Ok`. To let the handlers finish first, use
    /// [`run_until`](Self::run_until).
    ///
    /// # Errors
    /// - [`ErrorKind::InvalidInput`] if the [`concurrency`](Self::concurrency),
    ///   [`lease`](Self::lease) or [`max_attempts`](Self::max_attempts) is zero, the lease is
    ///   over 2^53 ms, or the [`retry_ladder`](Self::retry_ladder) is empty.
    /// - [`ErrorKind::Closed`] if the client was closed before the call.
    /// - [`ErrorKind::Denied`], [`ErrorKind::WrongType`] or [`ErrorKind::Server`] if Redis refuses
    ///   the worker from the start: see the [errors that any call can give][any]. A Redis older
    ///   than 6.2 gives `Server`.
    ///
    /// Once the worker has claimed a value, or has completed one blocking wait for a value, it logs
    /// such refusals and keeps trying. It always keeps trying while Redis is unreachable.
    ///
    /// # Cancel safety
    /// Dropping the future loses no value, but cancels the running handlers wherever they are.
    /// Their values are given back in the background, with no attempt used.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// let (sender, mut handled) = tokio::sync::mpsc::unbounded_channel();
    /// let worker = tokio::spawn(orders.worker().run(move |job| {
    ///     let sender = sender.clone();
    ///     async move { Ok(sender.send(job.value)?) }
    /// }));
    ///
    /// orders.put(&7).await?;
    /// assert_eq!(handled.recv().await, Some(7));
    /// client.close().await;
    /// assert!(worker.await?.is_ok());
    /// # Ok(()) });
    /// ```
    ///
    /// [any]: crate::Error#errors-that-any-call-can-give
    pub async fn run<H, F>(self, handler: H) -> Result<()>
    where
        H: Fn(Job<T>) -> F + Send + Sync + 'static,
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        self.run_until(std::future::pending::<()>(), handler).await
    }

    /// Like [`run`](Self::run), but also stops when `shutdown` completes. The worker then claims no
    /// more values, and gives the running handlers the [`shutdown_timeout`](Self::shutdown_timeout)
    /// to finish. It cancels the rest, and gives their values back with no attempt used.
    ///
    /// Whether or not Redis answers, the call returns within the shutdown timeout, plus the
    /// [`cancel_grace`](Self::cancel_grace), plus 1 s for giving values back. The worker logs, for
    /// each queue, how many outcomes Redis has not stored by then. The client goes on sending those
    /// until it is closed; failing that, their values come again when the lease has run out.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    ///
    /// # Cancel safety
    /// As for [`run`](Self::run). Dropping the future cancels the handlers at once, without the
    /// shutdown timeout.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// // A service would pass `tokio::signal::ctrl_c()` instead.
    /// static SHUTDOWN: tokio::sync::Notify = tokio::sync::Notify::const_new();
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// orders.worker().run_until(SHUTDOWN.notified(), async |_| {
    ///     SHUTDOWN.notify_one();
    ///     Ok(())
    /// }).await?;
    ///
    /// // The running handler finished, and its value was acked.
    /// let stats = client.inspector().stats("orders").await?;
    /// assert_eq!((stats.ready, stats.in_flight), (0, 0));
    /// # Ok(()) });
    /// ```
    pub async fn run_until<H, F>(self, shutdown: impl Future, handler: H) -> Result<()>
    where
        H: Fn(Job<T>) -> F + Send + Sync + 'static,
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        runner::run(self, shutdown, Async(handler)).await
    }

    /// Like [`run_until`](Self::run_until), for a handler that shares state or has an error type of
    /// its own, such as `anyhow::Error`.
    ///
    /// The handler is cloned for each job, so an `async move` closure can simply use what it has
    /// captured: an `Arc`, a connection pool, a [`Client`](crate::Client). Any error counts as a
    /// [`Failure::retry`], unless it comes from [`Failure::into_error`].
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    ///
    /// # Cancel safety
    /// As for [`run_until`](Self::run_until).
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// use std::sync::Arc;
    /// use tokio::sync::Notify;
    ///
    /// #[derive(Default)]
    /// struct Shop { done: Notify }
    ///
    /// impl Shop {
    ///     async fn cancel(&self, order: i64) -> anyhow::Result<()> {
    ///         anyhow::ensure!(order > 0, "{order} is no order id");
    ///         Ok(self.done.notify_one())
    ///     }
    /// }
    ///
    /// let orders = client.blocking_queue("orders", redisson_queue::codec::LongCodec)?;
    /// orders.put(&7).await?;
    /// let shop = Arc::new(Shop::default());
    /// let watched = Arc::clone(&shop);
    /// let shutdown = watched.done.notified(); // a service waits for SIGTERM here
    ///
    /// orders.worker().serve(shutdown, async move |job| shop.cancel(job.value).await).await?;
    /// # Ok(()) });
    /// ```
    pub async fn serve<H, F, E>(self, shutdown: impl Future, handler: H) -> Result<()>
    where
        H: FnOnce(Job<T>) -> F + Clone + Send + Sync + 'static,
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: Into<Failure> + 'static,
    {
        self.run_until(shutdown, move |job| handler.clone()(job).map_err(E::into)).await
    }

    /// Like [`serve`](Self::serve), for a handler that blocks or computes. Each call runs on a
    /// thread of Tokio's blocking pool, where it cannot hold up the renewal of leases.
    ///
    /// A thread cannot be cancelled, only told to stop, so have a long handler check
    /// [`Job::cancellation`]. Until the handler returns it takes up its place in the
    /// [`concurrency`](Self::concurrency), and its `Ok` still acks the value. If it is still running
    /// when the worker has shut down, its value is not given back, but comes again when its lease
    /// has run out.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    ///
    /// # Cancel safety
    /// As for [`run_until`](Self::run_until), except that the handlers go on until they return.
    ///
    /// # Examples
    /// ```
    /// # test_support::example(async |client| {
    /// static DONE: tokio::sync::Notify = tokio::sync::Notify::const_new();
    ///
    /// let reports = client.blocking_queue("reports", redisson_queue::codec::LongCodec)?;
    /// reports.put(&7).await?;
    /// let folder = tempfile::tempdir()?;
    ///
    /// reports.worker().serve_blocking(DONE.notified(), move |job| {
    ///     std::fs::write(folder.path().join(job.value.to_string()), "report")?;
    ///     DONE.notify_one();
    ///     anyhow::Ok(())
    /// }).await?;
    /// # Ok(()) });
    /// ```
    pub async fn serve_blocking<H, E>(self, shutdown: impl Future, handler: H) -> Result<()>
    where
        H: Fn(Job<T>) -> Result<(), E> + Send + Sync + 'static,
        E: Into<Failure>,
    {
        runner::run(self, shutdown, Blocking(move |job| handler(job).map_err(E::into))).await
    }
}
