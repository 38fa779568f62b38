//! The certificates and keys that settings hold or name.

use super::view::{View, ignoring};
use crate::connection::Pem;
use crate::{Result, Tls};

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
    let place = view.input.locate(&text);
    let content = place.as_ref().and_then(|place| place.text().ok());
    match place.zip(content.filter(|content| content.contains(BEGIN))) {
        Some((place, _)) if place.jar.is_none() => Ok(Some(Pem::File(place.path))),
        Some((_, content)) => Ok(Some(Pem::Text(content.into_bytes()))),
        None => {
            Err(view.error(name, format_args!("is a Java keystore or no readable PEM; {cure}")))
        }
    }
}

/// The certificates of the SSL bundle that a Spring property names.
pub(super) fn bundle(view: View, name: &str) -> Result<Tls> {
    let Some(bundle) = view.text(name)? else { return Ok(Tls::default()) };
    let (in_pem, jks) = ("spring.ssl.bundle.pem", "spring.ssl.bundle.jks");
    if !view.is_nested(&format!("{in_pem}.{bundle}")) && !view.is_nested(&format!("{jks}.{bundle}"))
    {
        let cure = format!("define it under {in_pem}, with the files in PEM");
        return Err(view.error(name, format_args!("names no bundle of these files; {cure}")));
    }
    let cure = |give, name: &str| format!("{give}, and skip it with {}", ignoring(name));
    for (store, give) in [("truststore", GIVE_CA), ("keystore", GIVE_IDENTITY)] {
        let name = format!("{jks}.{bundle}.{store}");
        if view.has(&name) {
            let cure = cure(give, &name);
            return Err(view.error(&name, format_args!("is a Java keystore; {cure}")));
        }
    }
    let read = |store, key, give| {
        let store = format!("{in_pem}.{bundle}.{store}");
        pem(view, &format!("{store}.{key}"), &cure(give, &store))
    };
    let give = "give PEM files with `--tls-cert` and `--tls-key` (`Tls::identity_file`)";
    let chain = read("keystore", "certificate", give)?;
    Ok(Tls {
        identity: chain.zip(read("keystore", "private-key", give)?),
        ca: read("truststore", "certificate", "give a PEM file with `--tls-ca` (`Tls::ca_file`)")?,
        ..Tls::default()
    })
}
