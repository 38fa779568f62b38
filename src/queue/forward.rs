//! Lets a bounded or sharded queue pass a call on to a plain queue.
//!
//! `Deref` would pass on every method, and so would give a bounded queue `put_many`, `put_first` and
//! `delayed`, which add values without waiting for room.

/// Defines async methods that call the method of the same name on the `$Target` that `self.$target()`
/// returns. Their docs link to that method's.
macro_rules! forward {
    (to $Target:ident by $target:ident; $(
        $(#[$doc:meta])*
        fn $name:ident($($argument:ident: $Type:ty),*) -> $Output:ty;
    )*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        #[doc = concat!(
            "As for [`", stringify!($Target), "::", stringify!($name), "`]",
            "(crate::", stringify!($Target), "::", stringify!($name), "), ",
            "which also says whether the call is cancel safe, and has an example."
        )]
        pub async fn $name(&self, $($argument: $Type),*) -> crate::Result<$Output> {
            self.$target().$name($($argument),*).await
        }
    )*};
}

pub(crate) use forward;
