//! Descriptions of a Java service's own classes.
//!
//! `syntax` parses a schema file, and `link` turns its statements into the `table` that the formats use.
//! `jdk` has the classes that need no schema. `class` and `json` have the parts of the table's entries.

pub(super) mod class;
pub(super) mod jdk;
pub(super) mod json;
mod link;
pub(super) mod syntax;
pub(super) mod table;

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use self::class::ValueForm;
use self::table::{Serial, Table, Type};
use super::CodecError;

static BUILTINS: LazyLock<Schema> = LazyLock::new(|| Schema::of(link::builtins()));

/// A description of a Java service's own classes: the names and types of their fields.
///
/// [`Kryo5`](crate::Kryo5) needs it to read and write those classes, because Kryo's bytes hold only
/// the values. [`Jackson`](crate::Jackson) needs it to write them, to know where Java expects a class
/// name. [`Marshalling`](crate::Marshalling) and [`JavaSerialization`](crate::JavaSerialization) also
/// need it to write them.
///
/// `redisson-queue schema app.jar com.shop.Order > order.schema` makes the file. Check it in, and
/// make it again when the classes change. The default schema has only the JDK's classes. Clones
/// are cheap.
///
/// ```
/// use redisson_queue_codec::{Kryo5, Schema};
///
/// // A service would use `include_str!("order.schema")`.
/// let text = "redisson-queue schema 1
///     root com.shop.Order;
///     class com.shop.Order { long id; java.lang.String note; }";
/// let schema: Schema = text.parse()?;
/// let codec = Kryo5::default().schema(schema);
/// # Ok::<(), redisson_queue_codec::CodecError>(())
/// ```
#[derive(Clone)]
pub struct Schema {
    table: Arc<Table>,
    expected: Option<Arc<Type>>,
    /// Newest first. None of these has older ones of its own.
    older: Arc<[Schema]>,
}

impl Schema {
    /// Says what Java type every payload has, where the Rust type does not show it: a `Date` that
    /// Rust holds as `i64`, say, or a `LinkedList<BigDecimal>` that it holds as `Vec<String>`.
    /// Reading a payload of another class is then an error.
    ///
    /// # Errors
    ///
    /// If `java_type` is malformed, or names a class that is not in the schema or the JDK.
    ///
    /// # Examples
    ///
    /// ```
    /// use redisson_queue_codec::{Codec, Jackson, Schema};
    ///
    /// let dates = Jackson::default().schema(Schema::default().expecting("java.util.Date")?);
    /// assert_eq!(dates.encode(&5_i64)?, br#"["java.util.Date",5]"#);
    /// # Ok::<(), redisson_queue_codec::CodecError>(())
    /// ```
    pub fn expecting(mut self, java_type: &str) -> Result<Self, CodecError> {
        self.expected =
            Some(Arc::new(link::closed_type(&self.table, &syntax::type_name(java_type)?)?));
        let narrowed = |older: &Self| older.clone().expecting(java_type).unwrap_or(older.clone());
        self.older = self.older.iter().map(narrowed).collect();
        Ok(self)
    }

    /// Adds the schema of an earlier version of the classes, for values that were offered before the
    /// classes changed.
    ///
    /// A codec reads each payload with the first schema that fits it, and always writes with the
    /// newest. Kryo's bytes can fit a schema with other fields by chance, and a payload that fits two
    /// such schemas is refused. Kryo also stores an enum's constant as a number, so if constants were
    /// inserted or reordered, an old payload fits the new schema and is **misread**.
    ///
    /// ```
    /// use redisson_queue_codec::{Codec, Kryo5, Schema};
    ///
    /// #[derive(serde::Serialize, serde::Deserialize)]
    /// struct Order {
    ///     id: i64,
    ///     #[serde(skip_serializing_if = "Option::is_none")]
    ///     note: Option<String>,
    /// }
    ///
    /// let old: Schema = "redisson-queue schema 1 class shop.Order { long id; }".parse()?;
    /// let new: Schema =
    ///     "redisson-queue schema 1 class shop.Order { long id; java.lang.String note; }".parse()?;
    /// let payload = Kryo5::default().schema(old.clone()).encode(&Order { id: 7, note: None })?;
    ///
    /// let order: Order = Kryo5::default().schema(new.with_older(old)).decode(&payload)?;
    /// assert_eq!((order.id, order.note), (7, None));
    /// # Ok::<(), redisson_queue_codec::CodecError>(())
    /// ```
    #[must_use]
    pub fn with_older(self, older: Self) -> Self {
        let added = older.versions().map(|it| Self { older: Arc::default(), ..it.clone() });
        Self { older: self.older.iter().cloned().chain(added).collect(), ..self }
    }

    /// The source text of Rust structs and enums that match the classes, as `redisson-queue schema
    /// --rust` prints it. The text needs the crates `redisson-queue` and `serde`.
    ///
    /// ```
    /// use redisson_queue_codec::Schema;
    ///
    /// let schema: Schema = "redisson-queue schema 1 class shop.Order { long id; }".parse()?;
    /// assert!(schema.rust_types().contains("pub struct Order"));
    /// # Ok::<(), redisson_queue_codec::CodecError>(())
    /// ```
    pub fn rust_types(&self) -> String {
        crate::rust_types::types(&self.table)
    }

    fn of(table: Table) -> Self {
        Self { table: Arc::new(table), expected: None, older: Arc::default() }
    }

    #[inline]
    pub(super) fn has_older(&self) -> bool {
        !self.older.is_empty()
    }

    /// Whether the schema gives `class` a `serialVersionUID`, and none of its versions gives it this one.
    pub(super) fn has_other_serial_version(&self, class: &str, version: i64) -> bool {
        let of = |schema: &Self| {
            let class = schema.table.find(class).filter(|class| class.dims == 0)?;
            let class = schema.table.class(class);
            // Java does not compare those of enums and records.
            let is_compared = !matches!(class.form, ValueForm::Enum | ValueForm::Record);
            match class.serial {
                Serial::Version(version) if is_compared => Some(version),
                _ => None,
            }
        };
        of(self).is_some() && self.versions().all(|schema| of(schema) != Some(version))
    }

    /// This schema, and then the older ones.
    pub(super) fn versions(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.older.iter())
    }

    pub(super) fn builtins() -> &'static Self {
        &BUILTINS
    }

    #[inline]
    pub(super) fn table(&self) -> &Table {
        &self.table
    }

    #[inline]
    pub(super) fn expected(&self) -> Option<&Type> {
        self.expected.as_deref()
    }
}

impl Default for Schema {
    fn default() -> Self {
        BUILTINS.clone()
    }
}

impl FromStr for Schema {
    type Err = CodecError;

    /// Parses the text of a schema file.
    ///
    /// # Errors
    ///
    /// If the text is malformed or cut off, is of a later version, or uses a class that it does not declare. The
    /// message names the line.
    fn from_str(text: &str) -> Result<Self, CodecError> {
        link::link(&syntax::file(text)?).map(Self::of)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let roots: Vec<_> = self.table.roots.iter().map(|root| self.table.name(*root)).collect();
        f.debug_struct("Schema").field("roots", &roots).finish_non_exhaustive()
    }
}
