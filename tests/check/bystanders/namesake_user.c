int run_work(void);

int main(void) { return run_work(); }
