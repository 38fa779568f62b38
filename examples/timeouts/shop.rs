// Made by `redisson-queue schema --rust`. Drop the `Option` from a field that is never null.

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "com.shop.Order")]
pub struct Order {
    #[serde(default)]
    pub id: i64,
    pub number: Option<String>,
    #[serde(rename = "customerId")]
    pub customer_id: Option<i64>,
    #[serde(default)]
    pub quantity: i32,
    #[serde(default)]
    pub price: f64,
    #[serde(default)]
    pub gift: bool,
    #[serde(rename = "createdAt")]
    pub created_at: Option<i64>,
    pub status: Option<Status>,
    pub note: Option<String>,
    pub tags: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default, Copy, Eq, Hash, PartialOrd, Ord)]
#[serde(rename = "com.shop.Status")]
pub enum Status {
    #[default]
    #[serde(rename = "UNPAID")]
    Unpaid,
    #[serde(rename = "PAID")]
    Paid,
    #[serde(rename = "CANCELLED")]
    Cancelled,
}
