import timm, torch
from research import arguments, held_out
from runs import train
from forensic_sketch.train.crops import read_index
from forensic_sketch.train.matcher import *
args = arguments(__doc__).parse_args()
crops=[c for c in read_index(args.work/"crops") if not held_out(c.person) and not c.name.startswith("sfhq")]
torch.manual_seed(0); net=MatcherNetwork()
net.trunk.load_state_dict(timm.create_model("resnet18.tv_in1k",pretrained=True,in_chans=1).state_dict(),strict=False)
train(MatcherTask(net,crops,MatcherSettings(),torch.device("cpu")),args.work/"runs"/"matcher-first",1500,0.4)
