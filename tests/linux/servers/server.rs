// The HTTP server of test_servers.py, on Rust's own library, with a thread for each request.
use std::io::{BufRead, BufReader, Read, Result, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

fn sort(body: &str) -> String {
    let mut lines: Vec<_> = body.lines().collect();
    lines.sort_unstable();
    lines.join("\n")
}

fn ask_child(body: &str) -> Result<String> {
    let mut child = Command::new("sha256sum").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().unwrap().write_all(body.as_bytes())?;
    Ok(String::from_utf8(child.wait_with_output()?.stdout).unwrap())
}

fn share() -> Result<String> {
    let facts = fs::read_to_string("/proc/meminfo")?;
    let kibibytes: u64 = facts.split_whitespace().nth(1).unwrap().parse().unwrap();
    Ok(format!("{} {}", thread::available_parallelism()?, kibibytes * 1024))
}

fn serve(mut client: &TcpStream) -> Result<()> {
    let mut request = BufReader::new(client);
    let head: Vec<_> = (&mut request).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: "));
    let mut body = String::new();
    request.take(length.map_or(0, |text| text.parse().unwrap())).read_to_string(&mut body)?;
    let answer = match head[0].split(' ').nth(1) {
        Some("/sort") => sort(&body),
        Some("/child") => ask_child(&body)?,
        _ => share()?,
    };
    write!(client, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{answer}", answer.len())
}

fn main() -> Result<()> {
    let listener = TcpListener::bind(format!("0.0.0.0:{}", env::var("PORT").unwrap()))?;
    println!("listening");
    loop {
        let (client, _) = listener.accept()?;
        thread::spawn(move || serve(&client).unwrap());
    }
}
