//! The certificates and keys that settings hold or name.

use super::files;
use super::view::View;
use crate::Result;
use crate::connection::Pem;

pub(super) const GIVE_CA: &str = "export it with `keytool -list -rfc -keystore FILE`, give the \
    PEM with `--tls-ca` (`Tls::ca_file`)";
pub(super) const GIVE_IDENTITY: &str = "export it with `openssl pkcs12 -nodes -in FILE` (a JKS \
    after `keytool -importkeystore`), give the PEM with `--tls-cert` and `--tls-key` \
    (`Tls::identity_file`)";

/// The PEM text that a setting holds, or the file that it names. Anything else is refused with `cure`.
pub(super) fn pem(view: View, name: &str, cure: &str) -> Result<Option<Pem>> {
    const BEGIN: &str = "-----BEGIN";
    let Some(text) = view.text(name)? else { return Ok(None) };
    if text.contains(BEGIN) {
        return Ok(Some(Pem::Text(text.into_bytes())));
    }
    // The text stays out of the error: it may be a private key in Base64.
    let holds_pem = |path| {
        files::bytes(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(BEGIN))
    };
    match &files::locate(&view.file.path, &text) {
        Some(path) if holds_pem(path) => Ok(Some(Pem::File(path.clone()))),
        _ => Err(view.error(name, format_args!("is a Java keystore or no readable PEM; {cure}"))),
    }
}
