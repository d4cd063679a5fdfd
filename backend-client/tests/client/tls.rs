use std::{
    io::{self, Read, Write},
    net::TcpListener,
    thread,
};

use editlock_client::Client;

use crate::mock::{SECRET, alice};

#[test]
fn an_https_address_gets_a_handshake_whose_failure_is_not_retried() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client::new(&format!("https://{}", listener.local_addr().unwrap()), "acme", SECRET).unwrap();
    let server = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut record_type = [0];
        stream.read_exact(&mut record_type).unwrap();
        stream.write_all(b"This is not TLS").unwrap();
        let _ = io::copy(&mut stream, &mut io::sink());
        record_type
    });
    // A second attempt would find the port closed, and fail with another error.
    let error = client.end_session(&alice()).unwrap_err().to_string();
    assert!(error.contains("corrupt message"), "{error}");
    assert_eq!(server.join().unwrap(), [22], "a TLS handshake record");
}
