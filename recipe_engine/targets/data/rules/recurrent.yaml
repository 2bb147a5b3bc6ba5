# LSTM, GRU and RNN.
- {ops: [LSTM], in: "*", when: ["input_forget != 0"], message: LSTM has no input_forget}
- {ops: [LSTM, GRU, RNN], in: "*", when: ["directions_differ == yes"], message: both directions need the same activations}
