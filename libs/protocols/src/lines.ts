import { StringDecoder } from 'node:string_decoder';

const LF = 10;
const BOM = 0xfeff;

/**
 * Cuts UTF-8 into lines that end in LF, CRLF or CR, looking at each character once. A CR ends its
 * line at once: SSE libraries wait for the next read, which would stamp that event late.
 */
export class LineSplitter {
  /** The line that has not ended yet. */
  rest = '';
  private readonly decoder = new StringDecoder('utf8');
  private isAtStart = true;
  private isAfterCr = false;

  /** Stops early if `sink.line` returns false. */
  split(chunk: Uint8Array, sink: { line(text: string): boolean }): void {
    const text = this.decoder.write(chunk);
    if (text === '') return;
    const first = text.charCodeAt(0);
    let start = (this.isAtStart && first === BOM) || (this.isAfterCr && first === LF) ? 1 : 0;
    this.isAtStart = this.isAfterCr = false;

    let lf = text.indexOf('\n', start);
    let cr = text.indexOf('\r', start);
    while (lf !== -1 || cr !== -1) {
      const end = cr === -1 || (lf !== -1 && lf < cr) ? lf : cr;
      const line = this.rest + text.slice(start, end);
      this.rest = '';
      if (!sink.line(line)) return;
      start = end === cr && lf === cr + 1 ? end + 2 : end + 1;
      this.isAfterCr = end === cr && end === text.length - 1;
      if (lf !== -1 && lf < start) lf = text.indexOf('\n', start);
      if (cr !== -1 && cr < start) cr = text.indexOf('\r', start);
    }
    if (start < text.length) this.rest += text.slice(start);
  }
}
