// On the audio thread: gathers the samples into blocks of 20 ms, as 16-bit integers.
registerProcessor("capture", class extends AudioWorkletProcessor {
  block = new Int16Array(Math.round(sampleRate / 50));
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.block[this.filled++] = 32767 * Math.max(-1, Math.min(1, sample));
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
});
