// The photo itself is at fault. After any other error it waits, and is tried again.
export class Unreadable extends Error {
  /** @param {Sentence} sentence */
  constructor(sentence) {
    super(sentence.code);
    this.sentence = sentence;
  }
}
