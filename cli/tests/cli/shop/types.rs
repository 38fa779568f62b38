// Made by `redisson-queue schema --rust`. Drop the `Option` from a field that is never null.

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.shop.Shop$Basket")]
pub struct Basket {
    pub items: Option<redisson_queue::codec::JavaMap<String, redisson_queue::codec::JavaValue>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.shop.Shop$Charge")]
pub struct Charge {
    pub id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum AnyCharge {
    #[serde(rename = "compat.shop.Shop$Charge")]
    Charge(Box<Charge>),
    #[serde(rename = "compat.shop.Shop$Refund")]
    Refund(Box<Refund>),
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.shop.Shop$Envelope")]
pub struct Envelope {
    pub body: Option<redisson_queue::codec::JavaValue>,
    pub charge: Option<AnyCharge>,
    pub event: Option<AnyEvent>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum AnyEvent {
    #[serde(rename = "compat.shop.Shop$Paid")]
    Paid(Box<Paid>),
    #[serde(rename = "compat.shop.Shop$Voided")]
    Voided(Box<Voided>),
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.shop.Shop$Line")]
pub struct Line {
    pub sku: Option<i64>,
    pub price: Option<String>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.shop.Shop$Notice")]
pub struct Notice {
    #[serde(rename = "orderId")]
    pub order_id: Option<i64>,
    pub number: Option<String>,
    #[serde(default)]
    pub attempt: i32,
    pub created: Option<i64>,
    pub tags: Option<Vec<String>>,
    pub labels: Option<Vec<String>>,
    pub extra: Option<redisson_queue::codec::JavaMap<String, redisson_queue::codec::JavaValue>>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.shop.Shop$Paid")]
pub struct Paid {
    pub topic: Option<String>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.shop.Shop$Payment")]
pub struct Payment {
    pub id: Option<i64>,
    pub token: Option<String>,
    #[serde(rename = "paidAt")]
    pub paid_at: Option<String>,
    pub created: Option<i64>,
    pub lines: Option<Vec<Line>>,
    pub extra: Option<redisson_queue::codec::JavaMap<String, redisson_queue::codec::JavaValue>>,
    /// Java computes this for its JSON. Set it as Java would, if Java is to remove by value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settled: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.shop.Shop$Refund")]
pub struct Refund {
    pub id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, Default)]
#[serde(rename = "compat.shop.Shop$Voided")]
pub struct Voided {
    pub topic: Option<String>,
}
