//! Repositories and loopback servers for junior's tests, and the benchmarks' timing code.

pub mod agents;
pub mod bench;
pub mod cloud;
pub mod forge;
pub mod http;
pub mod live;
pub mod model_server;
pub mod repo;
#[cfg(unix)]
pub mod serve;
