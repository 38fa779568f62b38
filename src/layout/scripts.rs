//! Every script, with the parts of `lua/lib` that it uses. Each file's head says what it takes.
//!
//! The rules for scripts are in `docs/architecture.md`.

use crate::connection::Script;

macro_rules! scripts {
    ($($name:ident = $file:literal with [$($lib:literal),*];)*) => {$(
        pub(crate) static $name: Script = Script::new(
            concat!("the ", $file, " script"),
            concat!(
                $(include_str!(concat!("lua/lib/", $lib, ".lua")),)*
                include_str!(concat!("lua/", $file, ".lua")),
            ),
        );
    )*};
}

scripts! {
    OFFER = "offer" with ["receipt"];
    OFFER_KEYED = "offer_keyed" with ["receipt", "pending", "seek", "locate", "unlist"];
    TRANSFER = "transfer" with ["entry", "gather", "pending", "unlist"];
    LOOK_UP = "look_up" with ["pending", "seek", "locate"];
    REMOVE = "remove" with ["entry", "pending", "seek", "locate", "unlist"];
    RESCHEDULE = "reschedule" with ["pending", "seek", "locate"];
    SCAN = "scan" with ["entry", "gather", "seek"];
    SEARCH = "search" with ["entry", "gather", "pending"];
    OLDEST = "oldest" with ["entry", "pending"];
    SET_MODE = "set_mode" with ["pending"];
    AUDIT = "audit" with ["entry", "gather", "pending", "rewrite", "seen"];
    RELIST = "relist" with ["gather", "pending", "seek", "seen"];
    MEND = "mend" with ["entry", "pending", "rewrite"];
    ADOPT = "adopt" with ["gather", "pending"];

    PUSH = "push" with ["receipt"];
    POP = "pop" with ["gather"];
    WAKE = "wake" with [];
    INDEX_OF = "index_of" with ["gather"];
    FILTER = "filter" with ["gather"];
    PAGE = "page" with ["gather"];

    CLAIM = "claim" with ["gather", "job"];
    SETTLE = "settle" with ["job", "receipt"];
    RELEASE = "release" with ["gather", "job"];
    LIST_JOBS = "list_jobs" with ["gather", "job", "seek"];
    SETTLE_DEAD = "settle_dead" with ["gather", "job"];

    STATS = "stats" with [];
}
