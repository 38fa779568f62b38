//! Descriptions of a Java service's own classes.

pub(super) mod class;
pub(super) mod jdk;
pub(super) mod json;
mod link;
mod syntax;
pub(super) mod table;

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use self::table::{Table, Type};
use super::CodecError;

static BUILTINS: LazyLock<Schema> =
    LazyLock::new(|| Schema { table: Arc::new(link::builtins()), expected: None });

/// A description of a Java service's own classes: the names and types of their fields.
///
/// [`Kryo5`](crate::Kryo5) needs it to read and write those classes, because Kryo's bytes hold only
/// the values. [`Jackson`](crate::Jackson) needs it to write them, to know where Java expects a class
/// name.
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
        Ok(self)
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
    /// If the text is malformed, is of a later version, or uses a class that it does not declare. The
    /// message names the line.
    fn from_str(text: &str) -> Result<Self, CodecError> {
        Ok(Self { table: Arc::new(link::link(&syntax::file(text)?)?), expected: None })
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let roots: Vec<_> = self.table.roots.iter().map(|root| self.table.name(*root)).collect();
        f.debug_struct("Schema").field("roots", &roots).finish_non_exhaustive()
    }
}
