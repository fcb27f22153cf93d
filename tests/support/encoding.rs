//! The ways in which an editor may save a text file.

const BYTE_ORDER_MARK: char = '\u{feff}';

/// How a text is turned into the bytes of a file. The default is plain UTF-8 with LF.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Encoding {
    charset: Charset,
    has_crlf: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Charset {
    #[default]
    Utf8,
    Utf8WithMark,
    /// Little-endian, with a byte order mark, as Windows PowerShell writes it.
    Utf16,
}

impl Encoding {
    /// Reads a description such as `utf-16 crlf`.
    pub(crate) fn parse(description: &str) -> Self {
        let mut encoding = Self::default();
        for word in description.split_whitespace() {
            match word {
                "crlf" => encoding.has_crlf = true,
                "bom" => encoding.charset = Charset::Utf8WithMark,
                "utf-16" => encoding.charset = Charset::Utf16,
                _ => panic!("`{word}` is not `crlf`, `bom` or `utf-16`"),
            }
        }
        encoding
    }

    pub(crate) fn encode(self, text: &str) -> Vec<u8> {
        let line_end = if self.has_crlf { "\r\n" } else { "\n" };
        let text = text.replace('\n', line_end);

        match self.charset {
            Charset::Utf8 => text.into_bytes(),
            Charset::Utf8WithMark => format!("{BYTE_ORDER_MARK}{text}").into_bytes(),
            Charset::Utf16 => format!("{BYTE_ORDER_MARK}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
        }
    }
}

/// Returns the text of a file in any [`Encoding`], with LF and no byte order mark.
pub(crate) fn decode(bytes: &[u8]) -> String {
    // A byte order mark overrides the encoding that is named here.
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    text.replace("\r\n", "\n")
}
