//! Declares a Lua script once for both languages, and assembles its source.
//!
//! A script's file lies beside its caller, which declares it with [`script!`]. The Lua then uses the
//! declared names:
//!
//! | In the file | Redis gets | Is |
//! |---|---|---|
//! | `KEYS.pending` | `KEYS[2]` | a key. Cloud proxies insist on this form in every call. |
//! | `KEY.pending` | `2` | its position, for a shared function that works on any key |
//! | `ARGV.channel` | `ARGV[3]` | an argument |
//! | `ARG.entries` | `5` | its position, from which a loop reads a batch |
//! | `Adopted { moved = 3 }` | the same | a reply, which Rust reads as the struct of that name |
//!
//! `src/store/lua` has the functions that scripts of several folders share. `rules.rs` checks each script.

#[cfg(test)]
pub(super) mod rules;

use redis::{ParsingError, Value};

use crate::connection::Script;

/// Declares a script, as a struct with a field for each key and argument that the caller gives. The
/// struct's `request` method makes the call. All clauses but `runs` and `keys` may be left out:
///
/// ```text
/// Push<'a> runs push.lua          the struct, and the script's file in the caller's folder
/// shared [receipt, room]          the files of `src/store/lua` that it needs, each after those that it needs
/// local ["held_list"]             then other files of functions, by their path from the caller's folder
/// keys [ready]                    keys that are fields of `Keys`; `keys in LockKeys [..]` for a lock
/// given_keys [receipt]            keys that the caller gives
/// last_keys counters              any number of keys that the caller gives
/// args { side: &'a str }          arguments, each of which is one value
/// last_args values                any number of arguments, which the caller appends to the request
/// returns struct Pushed { .. }    the structs that it replies with; a field that Lua leaves out is nil
/// ```
macro_rules! script {
    (@keys) => { $crate::store::keys::Keys };
    (@keys $Keys:ident) => { $Keys };
    (
        $Script:ident $(<$life:lifetime>)? runs $file:ident.lua
        $(shared [$($shared:ident),*])?
        $(local [$($local:literal),*])?
        keys $(in $Keys:ident)? [$($key:ident),*]
        $(given_keys [$($given:ident),*])?
        $(last_keys $last_keys:ident)?
        $(args { $($arg:ident: $Arg:ty),* })?
        $(last_args $last_args:ident)?
        $(returns $(#[$meta:meta])* $vis:vis struct $Reply:ident {
            $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $Field:ty,)*
        })*
    ) => {
        pub(in crate::store) struct $Script $(<$life>)? {
            $($(pub $given: &'a str,)*)?
            $(pub $last_keys: Vec<&'a str>,)?
            $($(pub $arg: $Arg,)*)?
        }

        impl $(<$life>)? $Script $(<$life>)? {
            const DECLARATION: $crate::store::script::Declaration = $crate::store::script::Declaration {
                name: concat!("the ", stringify!($file), " script"),
                lua: concat!(
                    $($(include_str!(concat!(
                        env!("CARGO_MANIFEST_DIR"), "/src/store/lua/", stringify!($shared), ".lua"
                    )),)*)?
                    $($(include_str!(concat!($local, ".lua")),)*)?
                    include_str!(concat!(stringify!($file), ".lua")),
                ),
                keys: &[$(stringify!($key),)* $($(stringify!($given),)*)? $(stringify!($last_keys))?],
                args: &[$($(stringify!($arg),)*)? $(stringify!($last_args))?],
                replies: &[$((stringify!($Reply), &[$(stringify!($field)),*])),*],
            };

            pub(in crate::store) fn request(
                self,
                keys: &script!(@keys $($Keys)?),
            ) -> $crate::connection::Request {
                static SCRIPT: std::sync::LazyLock<$crate::connection::Script> =
                    std::sync::LazyLock::new(|| $Script::DECLARATION.assemble());
                let names: &[&str] = &[$(&keys.$key,)* $($(self.$given,)*)?];
                $(let names = &[names, &self.$last_keys].concat();)?
                $crate::connection::Request::script(&SCRIPT, keys.slot, names)
                    $($(.arg($crate::store::script::one_value(self.$arg)))*)?
            }
        }

        $(
            $(#[$meta])*
            $vis struct $Reply {
                $($(#[$field_meta])* $field_vis $field: $Field,)*
            }

            impl redis::FromRedisValue for $Reply {
                fn from_redis_value(reply: redis::Value) -> Result<Self, redis::ParsingError> {
                    let [$($field),*] = $crate::store::script::fields(reply)?;
                    Ok(Self { $($field: redis::from_redis_value($field)?),* })
                }
            }
        )*

        #[cfg(test)]
        mod $file {
            #[test]
            fn keeps_the_rules_for_scripts() {
                $crate::store::script::rules::check(&super::$Script::DECLARATION);
            }
        }
    };
}

/// What [`script!`] knows of a script.
pub(super) struct Declaration {
    pub name: &'static str,
    /// Its files, one after another.
    pub lua: &'static str,
    pub keys: &'static [&'static str],
    pub args: &'static [&'static str],
    /// Each struct's name and fields.
    pub replies: &'static [(&'static str, &'static [&'static str])],
}

impl Declaration {
    pub(super) fn assemble(&self) -> Script {
        Script::new(self.name, self.source())
    }

    /// The Lua that Redis gets. It has no comments, since some calls send the whole source.
    fn source(&self) -> String {
        let mut source = String::new();
        for (name, fields) in self.replies {
            // A nil would end the list, while Redis sends false as nil.
            let list: Vec<_> = fields.iter().map(|field| format!("r.{field} or false")).collect();
            source += &format!("local function {name}(r) return {{ {} }} end\n", list.join(", "));
        }
        for line in self.lua.lines().filter(|line| !line.trim_start().starts_with("--")) {
            for piece in line.split_inclusive(ends_name) {
                let (name, after) = piece.split_at(piece.find(ends_name).unwrap_or(piece.len()));
                source += self.numbered(name).as_deref().unwrap_or(name);
                source += after;
            }
            source.push('\n');
        }
        source
    }

    /// What takes the place of a name such as `KEYS.pending`, if that is declared.
    fn numbered(&self, dotted: &str) -> Option<String> {
        let (table, name) = dotted.split_once('.')?;
        let number = |names: &[&str]| Some(names.iter().position(|it| *it == name)? + 1);
        Some(match table {
            "KEYS" => format!("KEYS[{}]", number(self.keys)?),
            "KEY" => number(self.keys)?.to_string(),
            "ARGV" => format!("ARGV[{}]", number(self.args)?),
            "ARG" => number(self.args)?.to_string(),
            _ => return None,
        })
    }
}

fn ends_name(letter: char) -> bool {
    !(letter.is_ascii_alphanumeric() || letter == '_' || letter == '.')
}

/// Does not compile for a list or an `Option`, which would shift the arguments after it.
pub(super) fn one_value<T: redis::ToSingleRedisArg>(value: T) -> T {
    value
}

/// The fields of a struct that a script has returned.
pub(super) fn fields<const N: usize>(reply: Value) -> Result<[Value; N], ParsingError> {
    let list = reply.into_sequence().unwrap_or_default();
    list.try_into().map_err(|_| "the reply has another number of fields".into())
}
