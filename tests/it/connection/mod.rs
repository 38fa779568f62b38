//! A client from its start to its close: deployments, credentials, TLS, health and timeouts.

mod closing;
mod credentials;
mod finding_the_master;
mod health;
mod replicas;
mod restricted;
mod starting;
mod timeouts;
mod tls;
mod topologies;
