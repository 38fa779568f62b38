//! Text that nobody can guess, for tokens, cookies, and the ids of searches and changes.

/// 122 bits from the system's generator.
pub fn random_text() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
